WITH c AS (SELECT a FROM t) SELECT u.*, count(*) FROM c JOIN u USING (a) LEFT JOIN t ON t.a = u.s;
