CREATE DATABASE dolt;
CREATE TABLE dolt.ignore (pattern VARCHAR(255) PRIMARY KEY, ignored BOOL);
CREATE TABLE dolt.status (table_name TEXT, staged BOOL, status TEXT);
CREATE TABLE dolt.log (commit_hash TEXT, committer TEXT, email TEXT, date DATETIME, message TEXT);
CREATE TABLE dolt.remotes (name TEXT, url TEXT);
