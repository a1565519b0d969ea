WITH t (a) AS (SELECT 1e1, 'it\'s' /* c */) SELECT o.*, `s`.name FROM shop.orders o JOIN (staff AS s, t) ON 1--1 # end
