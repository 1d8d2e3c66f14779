"""Writes a Parquet file's rows out as JSON Lines, having first measured how large they would be."""

import json
from typing import IO, Any

from memory_core.errors import InputError
from memory_core.logs.reading import MAX_BYTES
from memory_core.text.language import _

MAX_GROWTH = 2000
"""How many times its own size a file may unpack to, once that is more than one record's limit."""
_LARGE_CELL = 2**20


def write_rows(parquet: IO[bytes], packed_size: int, rows: IO[bytes], limit: int) -> int:
    """Write the rows and return their size. A size above `limit` means that they were not all written.

    Args:
        parquet: The file to read.
        packed_size: Its size in bytes.
        rows: Where the JSON Lines go.
        limit: The most bytes to write.
    """
    from pyarrow.parquet import ParquetFile  # Slow to import.

    growth_limit = max(MAX_BYTES, MAX_GROWTH * packed_size)
    tighter_limit = min(limit, growth_limit)
    table = ParquetFile(parquet, buffer_size=2**20, pre_buffer=False)
    size, may_have_large_cells = _measure(parquet, table, tighter_limit)
    if size <= tighter_limit:
        for batch in table.iter_batches(batch_size=1 if may_have_large_cells else 32):
            for row in batch.to_pylist(maps_as_pydicts="lossy"):
                rows.write(json.dumps(row, ensure_ascii=False, default=_text).encode() + b"\n")
            if (size := rows.tell()) > tighter_limit:
                break
    if growth_limit < size and growth_limit < limit:
        raise InputError(
            _("it unpacks to more than {times} times its size. Export the log as JSON Lines.", times=f"{MAX_GROWTH:,}")
        )
    return size


def _measure(parquet: IO[bytes], table: Any, limit: int) -> tuple[int, bool]:
    """Return the size of all the cells, as far as the limit, and whether any may be large.

    Parquet stores a repeated value once, so such columns are read as dictionaries, without repeating anything.
    """
    from pyarrow.parquet import ParquetFile

    total, may_have_large_cells = 0, False
    for group in range(table.num_row_groups):
        for place in range(table.metadata.num_columns):
            column = table.metadata.row_group(group).column(place)
            size = max(column.total_uncompressed_size, column.num_values * max(table.schema.column(place).length, 1))
            is_text_dictionary = column.has_dictionary_page and column.physical_type == "BYTE_ARRAY"
            if is_text_dictionary and size <= min(limit - total, 2 * MAX_BYTES):
                path = [column.path_in_schema]
                coded = ParquetFile(parquet, metadata=table.metadata, read_dictionary=path).read_row_group(group, path)
                lengths = [_cell_lengths(chunk) for values in coded.columns for chunk in values.chunks]
                size = max(size, sum(whole for whole, _largest in lengths))
                may_have_large_cells |= any(largest > _LARGE_CELL for _whole, largest in lengths)
            may_have_large_cells |= "DELTA_BYTE_ARRAY" in column.encodings
            if (total := total + size) > limit:
                return total, True
    return total, may_have_large_cells


def _cell_lengths(values: Any) -> tuple[int, int]:
    """Return the sum and the greatest of the lengths of the texts in one column, which may be nested."""
    import pyarrow as arrow
    from pyarrow import compute

    if arrow.types.is_dictionary(values.type):
        lengths = compute.binary_length(values.dictionary).take(values.indices)
        return compute.sum(lengths).as_py() or 0, compute.max(lengths).as_py() or 0
    if not arrow.types.is_nested(values.type):
        return values.nbytes, 0
    parts = [
        _cell_lengths(part) for part in (values.flatten() if arrow.types.is_struct(values.type) else [values.values])
    ]
    return sum(whole for whole, _largest in parts), max(largest for _whole, largest in parts)


def _text(value: object) -> str:
    """Write as text a value that JSON has no type for, such as bytes or a date."""
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
