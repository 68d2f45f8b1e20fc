-- PostgreSQL's image runs this once, on an empty volume. Each program gets a role that can enter only its own database.
\getenv slowwave_password SLOWWAVE_DB_PASSWORD
\getenv prefect_password PREFECT_DB_PASSWORD

CREATE ROLE slowwave LOGIN PASSWORD :'slowwave_password';
CREATE ROLE prefect LOGIN PASSWORD :'prefect_password';
CREATE DATABASE slowwave OWNER slowwave ENCODING 'UTF8' TEMPLATE template0;
CREATE DATABASE prefect OWNER prefect ENCODING 'UTF8' TEMPLATE template0;
REVOKE ALL ON DATABASE slowwave, prefect, postgres FROM PUBLIC;

\connect slowwave
CREATE EXTENSION vector;
