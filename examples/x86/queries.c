// Fills a SQLite database in memory, and then joins, groups, sorts, searches and updates it.
#include "workload.h"

#include <sqlite3.h>

enum { LOOKUPS = 2000 };

static const char SCRIPT[] =
    "CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, region INTEGER);"
    "CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, amount REAL, note TEXT);"
    "CREATE INDEX by_customer ON orders(customer);"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400)"
    "  INSERT INTO customers SELECT i, printf('customer %x', i * 7919 % 10007), i % 13 FROM n;"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4000)"
    "  INSERT INTO orders SELECT i, i * 31 % 400 + 1, i * 17 % 1000 / 8.0, hex(i * i) FROM n;"
    "SELECT region, count(*), sum(amount) FROM orders JOIN customers ON customer = customers.id GROUP BY region;"
    "SELECT note FROM orders WHERE note LIKE '%3139%' ORDER BY amount DESC, id;"
    "SELECT name FROM customers WHERE (SELECT max(amount) FROM orders WHERE customer = customers.id) > 120 ORDER BY 1;"
    "SELECT max(total) FROM (SELECT sum(amount) OVER (PARTITION BY customer ORDER BY id) AS total FROM orders WHERE id < 900);"
    "UPDATE orders SET amount = amount * 2, customer = 401 - customer WHERE id % 5 = 0;"
    "DELETE FROM orders WHERE id % 7 = 0;"
    "SELECT count(DISTINCT substr(note, 1, 6)), total(amount) FROM orders;";

static int take_row(void *hash, int count, char **values, char **names) {
  for (int at = 0; at < count; at++) *(uint64_t *)hash = digest(*(uint64_t *)hash, values[at], strlen(values[at]));
  return 0;
}

int main(int count, char **arguments) {
  uint64_t hash = 0;
  for (int round = 0; round < rounds_in(count, arguments); round++) {
    sqlite3 *database;
    sqlite3_stmt *lookup;
    if (sqlite3_open(":memory:", &database) || sqlite3_exec(database, SCRIPT, take_row, &hash, NULL) ||
        sqlite3_prepare_v2(database, "SELECT customer FROM orders WHERE id = ?", -1, &lookup, NULL)) {
      puts(sqlite3_errmsg(database));
      return 1;
    }
    for (int at = 0; at < LOOKUPS; at++) {
      sqlite3_bind_int(lookup, 1, at * 37 % 4000);
      if (sqlite3_step(lookup) == SQLITE_ROW) hash = hash * 31 + sqlite3_column_int(lookup, 0);
      sqlite3_reset(lookup);
    }
    sqlite3_finalize(lookup);
    sqlite3_close(database);
  }
  printf("%016lx\n", hash);
}
