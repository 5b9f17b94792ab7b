"""A block of delimited text, cut into records and cells. No other code knows that syntax."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, NAN, fma
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport strtod
from libc.string cimport memchr, memcmp, memcpy, strncmp

from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport ceil_div, intp, prefetch
from cymedoids._core.runtime.team cimport Worker, run

include "decimals.pxi"
include "syntax.pxi"
include "vocabulary.pxi"

cdef enum:
    CELLS_PER_TASK = 8192
    WORDS_AHEAD = 32  # whose places in a vocabulary are fetched from memory together
    NO_MARK = 256  # equal to no character

cdef enum Field:  # of a record
    START
    END
    LINE
    N_CELLS  # known once the cells have been found
    N_FIELDS

cdef struct Parse:
    const char* text
    const Delimiter* delimiter
    int mark
    intp* records
    intp n_records
    intp records_per_task
    intp width
    intp* cell_starts  # [record, column]
    double* numbers  # [column, record]
    intp column_stride
    uint8_t* has_others


cdef inline const char* read_cell(
    const char* start, const char* end, const Delimiter* delimiter, int mark, double* value
) noexcept nogil:
    """Return the cell's end. Its value is NaN if it is empty, and infinite if no plain number."""
    cdef const char* at
    if start[0] == c'"':
        at = read_decimal(start + 1, mark, value)
        at = at + 1 if at != NULL and at[0] == c'"' else NULL
    else:
        at = read_decimal(start, NO_MARK if mark == delimiter.text[0] else mark, value)
    while at != NULL:
        if at == end or is_delimiter(at, delimiter):
            return at
        at = at + 1 if at[0] == c" " else NULL
    at = cell_end(start, end, delimiter)
    value[0] = NAN if at == start else INFINITY
    return at


cdef void parse_records(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Parse parse = (<Parse*>job)[0]
    cdef intp first = task * parse.records_per_task, r, column
    cdef intp* record
    cdef const char* start
    cdef const char* at
    cdef const char* end
    cdef double value
    cdef Delimiter delimiter = parse.delimiter[0]
    for r in range(first, min(first + parse.records_per_task, parse.n_records)):
        record = parse.records + r * N_FIELDS
        at, end, column = parse.text + record[<int>START], parse.text + record[<int>END], 0
        while True:
            start = skip_spaces(at)
            at = read_cell(start, end, &delimiter, parse.mark, &value)
            if column < parse.width:
                parse.cell_starts[r * parse.width + column] = start - parse.text
                parse.numbers[column * parse.column_stride + r] = value
                if value == INFINITY and not parse.has_others[column]:
                    parse.has_others[column] = True
            column += 1
            if at == end:
                break
            at += delimiter.size
        record[<int>N_CELLS] = column


cdef inline char* write_count(char* out, uint32_t count) noexcept nogil:
    if count >= 10:
        out = write_count(out, count // 10)
    out[0] = c"0" + count % 10
    return out + 1


cdef class Block:
    """The whole records at the start of `text`, less the blank ones.

    What is left, in `rest`, belongs in front of the next block and starts on `next_line`. After
    the last block, anything left opens a quote that is not closed.
    """

    cdef bytes owner
    cdef const char* text
    cdef Delimiter delimiter
    cdef intp[:, ::1] records
    cdef intp[:, ::1] cell_starts
    cdef intp n_records
    cdef readonly intp next_line
    cdef readonly bytes rest

    def __init__(self, bytes text not None, str delimiter, intp first_line=1, bint is_last=True):
        cdef bytes encoded = delimiter[0].encode()
        self.delimiter.size = len(encoded)
        memcpy(self.delimiter.text, <const char*>encoded, len(encoded))
        self.owner, self.text, self.next_line = text, text, first_line
        self.records = np.empty((len(text) // 64 + 1, N_FIELDS), np.intp)
        self.rest = text[self.find_records(self.text + len(text), is_last):]

    cdef intp find_records(self, const char* end, bint is_last) except -1:
        """Return the number of bytes that they take."""
        cdef const char* at = self.text
        cdef const char* stop
        cdef intp n_lines
        # The next of each is searched for only once it is passed, which keeps the time linear.
        cdef const char* feed = find(c"\n", at, end)
        cdef const char* carriage_return = find(c"\r", at, end)
        cdef const char* quote = find(c'"', at, end)
        cdef const char* line_end
        while at < end:
            if feed < at:
                feed = find(c"\n", at, end)
            if carriage_return < at:
                carriage_return = find(c"\r", at, end)
            if quote < at:
                quote = find(c'"', at, end)
            stop = line_end = feed if feed < carriage_return else carriage_return
            if quote < line_end:
                stop = quoted_record_end(at, line_end, end, &self.delimiter)
            if stop == NULL or (end - stop < 2 and not is_last):  # \n may yet follow \r
                break
            n_lines = 1 + count_line_ends(line_end, stop)
            if not is_blank(at, stop, &self.delimiter):
                self.add_record(at, stop)
            self.next_line += n_lines
            at = stop + (stop < end) + (stop[0] == c"\r" and stop[1] == c"\n")
        return at - self.text

    cdef int add_record(self, const char* start, const char* end) except -1:
        if self.n_records == self.records.shape[0]:
            self.records = np.concatenate([self.records, self.records])
        while self.delimiter.text[0] == c" " and (end - 1)[0] == c" ":
            end -= 1
        self.records[self.n_records, <int>START] = start - self.text
        self.records[self.n_records, <int>END] = end - self.text
        self.records[self.n_records, <int>LINE] = self.next_line
        self.n_records += 1
        return 0

    def __len__(self):
        return self.n_records

    @property
    def lines(self):
        """The line on which each record starts."""
        return np.array(self.records[:self.n_records, <int>LINE])

    @property
    def widths(self):
        """Each record's number of cells, after `parse`."""
        return np.asarray(self.records)[:self.n_records, <int>N_CELLS]

    def cells(self, intp record):
        """The cells of one record, without their quotes."""
        if not 0 <= record < self.n_records:
            raise IndexError(record)
        cdef const char* at = self.text + self.records[record, <int>START]
        cdef const char* end = self.text + self.records[record, <int>END]
        cdef const char* start
        cdef list cells = []
        while True:
            start = skip_spaces(at)
            at = cell_end(start, end, &self.delimiter)
            cells.append(cell_text(start, at))
            if at == end:
                return cells
            at += self.delimiter.size

    def parse(self, Call call, str decimal, double[:, :] numbers):
        """Fill `numbers[column, record]`, which must be contiguous along the records.

        An empty cell gives NaN, and any other that is no plain decimal gives infinity. Return the
        columns that have such cells.
        """
        cdef intp width = numbers.shape[0], per_task = ceil_div(CELLS_PER_TASK, width)
        cdef uint8_t[::1] has_others = np.zeros(width, np.uint8)
        self.cell_starts = np.empty((self.n_records, width), np.intp)
        cdef Parse parse = Parse(
            self.text, &self.delimiter, ord(decimal), &self.records[0, 0], self.n_records, per_task,
            width, &self.cell_starts[0, 0], &numbers[0, 0],
            numbers.strides[0] // <intp>sizeof(double), &has_others[0],
        )
        with call, nogil:
            run(
                &call.team, parse_records, &parse, ceil_div(self.n_records, per_task),
                10.0 * self.n_records * width,
            )
        return np.flatnonzero(has_others).tolist()

    def codes(self, intp column, const intp[::1] records, Vocabulary vocabulary not None):
        """Look up cells in the vocabulary, which gains the new ones. This follows `parse`."""
        cdef intp[::1] codes = np.empty(records.shape[0], np.intp)
        cdef const char* start
        cdef const char* end
        cdef Word words[WORDS_AHEAD]
        cdef list owners = []
        cdef intp batch, first, count, r
        for batch in range(ceil_div(records.shape[0], WORDS_AHEAD)):
            first = batch * WORDS_AHEAD
            count = min(<intp>WORDS_AHEAD, records.shape[0] - first)
            for r in range(count):
                start = self.text + self.cell_starts[records[first + r], column]
                end = self.text + self.records[records[first + r], <int>END]
                words[r] = stripped_cell(start, cell_end(start, end, &self.delimiter), owners)
                vocabulary.expect(words[r])
            for r in range(count):
                codes[first + r] = vocabulary.code_of(words[r])
        return np.asarray(codes)

    def extended(self, const uint32_t[:, :] added):
        """The records as they were written, each followed by the cells `added[record]`."""
        cdef intp most_added = added.shape[1] * (self.delimiter.size + 10) + 1, r, column, size
        if added.shape[0] != self.n_records:
            raise ValueError("one row of cells a record is needed")
        cdef uint8_t[::1] room = np.empty(len(self.owner) + self.n_records * most_added, np.uint8)
        cdef char* text = <char*>&room[0]
        cdef char* out = text
        for r in range(self.n_records):
            size = self.records[r, <int>END] - self.records[r, <int>START]
            memcpy(out, self.text + self.records[r, <int>START], size)
            out += size
            for column in range(added.shape[1]):
                memcpy(out, self.delimiter.text, self.delimiter.size)
                out = write_count(out + self.delimiter.size, added[r, column])
            out[0] = c"\n"
            out += 1
        return text[:out - text].decode()
