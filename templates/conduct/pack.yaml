description: Machine-wide working habits for each client
unavailable:
  normal: Conduct applies to the whole machine. Install it with `domestique --global --with conduct`.
  guest: Conduct applies to the whole machine. Install it with `domestique --global --with conduct`.
