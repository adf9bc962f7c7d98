CREATE TABLE audit_lines (
    seq BIGINT PRIMARY KEY,
    line TEXT NOT NULL
);
