"""DuckDB with no guard or jail, to make Parquet and DuckDB files and to be a benchmark's peer."""

import ctypes

LIBRARY = "/usr/local/lib/askq/libduckdb.so"


class DuckDB:
    def __init__(self, path=None):
        self.api = ctypes.CDLL(LIBRARY)
        self.api.duckdb_result_error.restype = ctypes.c_char_p
        self.api.duckdb_value_varchar.restype = ctypes.c_char_p
        self.database, self.connection = ctypes.c_void_p(), ctypes.c_void_p()
        assert self.api.duckdb_open(path and bytes(path), ctypes.byref(self.database)) == 0
        assert self.api.duckdb_connect(self.database, ctypes.byref(self.connection)) == 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.api.duckdb_disconnect(ctypes.byref(self.connection))
        self.api.duckdb_close(ctypes.byref(self.database))

    def run(self, script):
        """The first column of the last statement's rows, as text."""
        result = (ctypes.c_uint64 * 6)()
        try:
            if self.api.duckdb_query(self.connection, script.encode(), result):
                raise AssertionError(self.api.duckdb_result_error(result).decode())
            rows = map(ctypes.c_uint64, range(self.api.duckdb_row_count(result)))
            first = ctypes.c_uint64(0)
            return [self.api.duckdb_value_varchar(result, first, row).decode() for row in rows]
        finally:
            self.api.duckdb_destroy_result(result)


def duckdb(script, path=None):
    with DuckDB(path) as database:
        return database.run(script)
