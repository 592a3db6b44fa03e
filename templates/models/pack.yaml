description: Choose each role's model and effort from inside a client
