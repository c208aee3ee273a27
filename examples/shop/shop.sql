CREATE TABLE users (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  email TEXT NOT NULL UNIQUE,
  password_hash TEXT NOT NULL,
  joined_on DATE NOT NULL
);

CREATE TABLE products (
  sku TEXT NOT NULL PRIMARY KEY,
  name TEXT NOT NULL,
  price DECIMAL(8, 2) NOT NULL,
  stock INTEGER NOT NULL DEFAULT 0,
  details JSON
);

CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  user_id INTEGER NOT NULL REFERENCES users (id),
  status TEXT NOT NULL DEFAULT 'paid',
  total DECIMAL(8, 2) NOT NULL,
  placed_at TEXT NOT NULL
);
CREATE INDEX orders_by_user ON orders (user_id);

CREATE TABLE order_items (
  order_id INTEGER NOT NULL REFERENCES orders (id),
  sku TEXT NOT NULL REFERENCES products (sku),
  quantity INTEGER NOT NULL,
  PRIMARY KEY (order_id, sku)
);

INSERT INTO users VALUES
  (121, 'Customer 121', 'customer121@example.com', 'not-a-real-hash', '2023-11-02'),
  (122, 'Customer 122', 'customer122@example.com', 'not-a-real-hash', '2023-12-18'),
  (123, 'Customer 123', 'customer123@example.com', 'not-a-real-hash', '2024-01-09'),
  (124, 'Customer 124', 'customer124@example.com', 'not-a-real-hash', '2024-02-27');

INSERT INTO products VALUES
  ('ASS-250', 'Assam, 250 g', 11.90, 40, '{"origin": "India", "steep_minutes": 4}'),
  ('MAT-030', 'Matcha, 30 g', 19.00, 0, '{"origin": "Japan"}'),
  ('OOL-100', 'Oolong, 100 g', 12.40, 18, '{"origin": "Taiwan", "steep_minutes": 3}'),
  ('SEN-100', 'Sencha, 100 g', 8.50, 65, '{"origin": "Japan", "steep_minutes": 1}');

INSERT INTO orders VALUES
  (1001, 123, 'shipped', 28.90, '2024-01-15 09:30:00'),
  (1002, 121, 'shipped', 19.00, '2024-01-28 18:05:00'),
  (1003, 123, 'shipped', 24.80, '2024-02-06 12:41:00'),
  (1004, 122, 'cancelled', 8.50, '2024-02-19 07:58:00'),
  (1005, 124, 'paid', 23.80, '2024-03-01 20:13:00');

INSERT INTO order_items VALUES
  (1001, 'ASS-250', 1), (1001, 'SEN-100', 2), (1002, 'MAT-030', 1),
  (1003, 'OOL-100', 2), (1004, 'SEN-100', 1), (1005, 'ASS-250', 2);
