CREATE SCHEMA second;
CREATE TABLE second.tokens AS SELECT count(*) FROM review.tokens;
