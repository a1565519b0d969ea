-- The demo database, for SQLite: a wholesaler of coffee and tea, and two years of its orders.
-- Everything is made up, and comes out the same each time.
BEGIN;

CREATE TABLE customers (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    city TEXT NOT NULL,
    country TEXT NOT NULL,
    email TEXT,
    joined_on DATE NOT NULL
);

CREATE TABLE products (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    category TEXT NOT NULL,
    price DECIMAL(8, 2) NOT NULL,
    origin TEXT
);

CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers (id),
    status TEXT NOT NULL CHECK (status IN ('shipped', 'pending', 'cancelled')),
    ordered_on DATE NOT NULL,
    shipped_on DATE,
    total DECIMAL(10, 2) NOT NULL DEFAULT 0
);

CREATE TABLE order_items (
    order_id INTEGER NOT NULL REFERENCES orders (id),
    product_id INTEGER NOT NULL REFERENCES products (id),
    quantity INTEGER NOT NULL,
    unit_price DECIMAL(8, 2) NOT NULL,
    PRIMARY KEY (order_id, product_id)
);

INSERT INTO customers (name, city, country, email, joined_on) VALUES
    ('Café Größenwahn', 'München', 'Germany', 'einkauf@groessenwahn.example', '2022-03-14'),
    ('Le Petit Réveil', 'Lyon', 'France', 'bonjour@reveil.example', '2022-05-02'),
    ('喫茶ひだまり', '京都', 'Japan', NULL, '2022-06-21'),
    ('Bohne & Blatt', 'Köln', 'Germany', 'post@bohne-blatt.example', '2022-09-08'),
    ('Padaria Pão Quente', 'São Paulo', 'Brazil', 'ola@paoquente.example', '2022-11-30'),
    ('L''Heure du Thé', 'Orléans', 'France', NULL, '2023-01-17'),
    ('Kawiarnia Żółta Łódka', 'Łódź', 'Poland', 'biuro@lodka.example', '2023-02-06'),
    ('Καφενείο Το Λιμάνι', 'Θεσσαλονίκη', 'Greece', NULL, '2023-04-25'),
    ('Rösterei am Fluss', 'Düsseldorf', 'Germany', 'hallo@amfluss.example', '2023-05-11'),
    ('珈琲つばめ', '札幌', 'Japan', 'info@tsubame.example', '2023-07-03'),
    ('مقهى النخيل', 'الإسكندرية', 'Egypt', NULL, '2023-08-19'),
    ('Crêperie du Port', 'Brest', 'France', 'contact@duport.example', '2023-10-09'),
    ('Teestube Nordlicht', 'Lübeck', 'Germany', NULL, '2023-11-27'),
    ('Cafeteria Beija-Flor', 'Belém', 'Brazil', 'oi@beijaflor.example', '2023-12-12'),
    ('Herbaciarnia Pod Dębem', 'Kraków', 'Poland', 'sklep@poddebem.example', '2025-12-15');

-- Prices are whole quarters, which SQLite's floating point adds exactly.
INSERT INTO products (name, category, price, origin) VALUES
    ('House Espresso 1 kg', 'coffee', 21.50, NULL),
    ('Yirgacheffe 1 kg', 'coffee', 32.00, 'Ethiopia'),
    ('Huila 1 kg', 'coffee', 27.75, 'Colombia'),
    ('Tarrazú 1 kg', 'coffee', 29.50, 'Costa Rica'),
    ('Sencha 煎茶 500 g', 'tea', 24.00, 'Japan'),
    ('Darjeeling 500 g', 'tea', 26.25, 'India'),
    ('Thé à la menthe 500 g', 'tea', 14.50, 'Morocco'),
    ('Crème brûlée syrup', 'pantry', 8.75, 'France'),
    ('Oat milk, 12 cartons', 'pantry', 19.00, 'Sweden'),
    ('Paper filters, 400', 'equipment', 11.25, NULL),
    ('Hand grinder', 'equipment', 89.00, 'Germany'),
    ('Cast-iron teapot', 'equipment', 54.50, 'Japan');

-- A linear congruential generator stands in for random(), which cannot be seeded.
CREATE TEMPORARY TABLE dice AS
WITH RECURSIVE rolls (n, state) AS (
    VALUES (1, 20240101)
    UNION ALL
    SELECT n + 1, state * 48271 % 2147483647 FROM rolls WHERE n < 2400
)
SELECT n, state FROM rolls;

-- The gaps between orders shrink, so that the business grows. The newest customer has none.
INSERT INTO orders (id, customer_id, status, ordered_on)
SELECT n,
       1 + state % 14,
       CASE WHEN n > 588 THEN 'pending' WHEN state / 14 % 25 = 0 THEN 'cancelled' ELSE 'shipped' END,
       date('2024-01-02', (n * (1800 - n) / 989) || ' days')
FROM dice
WHERE n <= 600;

UPDATE orders SET shipped_on = date(ordered_on, (1 + id * id % 5) || ' days') WHERE status = 'shipped';

INSERT OR IGNORE INTO order_items (order_id, product_id, quantity, unit_price)
SELECT 1 + n % 600, products.id, 1 + state / 144 % CASE category WHEN 'equipment' THEN 2 ELSE 8 END, price
FROM dice
JOIN products ON products.id = 1 + min(state % 12, state / 12 % 12)
WHERE n > 600
ORDER BY n;

UPDATE orders SET total = (SELECT sum(quantity * unit_price) FROM order_items WHERE order_id = orders.id);

COMMIT;
