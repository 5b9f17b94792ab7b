# Where cells and records end. The text is UTF-8, and a NUL follows it.
#
# The rules are those of Python's `csv` with `skipinitialspace`: spaces before a cell do not count,
# a quote opens only at the start of a cell, and inside it two quotes stand for one.

cdef struct Delimiter:
    char[4] text
    intp size


cdef inline bint is_delimiter(const char* at, const Delimiter* delimiter) noexcept nogil:
    return at[0] == delimiter.text[0] and (
        delimiter.size == 1 or strncmp(at, delimiter.text, delimiter.size) == 0
    )


cdef inline bint is_line_end(char character) noexcept nogil:
    return character == c"\n" or character == c"\r"


cdef inline const char* find(char character, const char* at, const char* end) noexcept nogil:
    cdef const char* found = <const char*>memchr(at, character, end - at)
    return end if found == NULL else found


cdef inline const char* skip_spaces(const char* at) noexcept nogil:
    while at[0] == c" ":
        at += 1
    return at


cdef inline const char* closing_quote(const char* opening, const char* end) noexcept nogil:
    """Or `end`, if there is none."""
    cdef const char* at = find(c'"', opening + 1, end)
    while at < end and at[1] == c'"':
        at = find(c'"', at + 2, end)
    return at


cdef inline const char* cell_end(
    const char* at, const char* end, const Delimiter* delimiter
) noexcept nogil:
    """The delimiter or line end after the cell that starts at `at`, or else `end`."""
    if at[0] == c'"':
        at = closing_quote(at, end)
    while at < end and not is_delimiter(at, delimiter) and not is_line_end(at[0]):
        at += 1
    return at


cdef intp count_line_ends(const char* at, const char* end) noexcept nogil:
    cdef intp count = 0, i
    for i in range(end - at):
        count += (at[i] == c"\n") | ((at[i] == c"\r") & (at[i + 1] != c"\n"))
    return count


cdef const char* quoted_record_end(
    const char* at, const char* line_end, const char* end, const Delimiter* delimiter
) noexcept nogil:
    """The end of a record whose cells may go on past `line_end`; NULL if a quote stays open."""
    cdef const char* closing
    while True:
        at = skip_spaces(at)
        if at[0] == c'"':
            closing = closing_quote(at, end)
            if closing == end:
                return NULL
            # A stray quote would swallow the rows up to the next one, which ends no cell.
            if closing > line_end and count_line_ends(at, closing):
                if cell_end(closing + 1, end, delimiter) > skip_spaces(closing + 1):
                    return NULL
            at = closing + 1
        at = cell_end(at, end, delimiter)
        if not is_delimiter(at, delimiter):
            return at
        at += delimiter.size


cdef bint is_blank(const char* at, const char* end, const Delimiter* delimiter) noexcept nogil:
    """Whether a record has only empty cells, spaces or the end-of-file mark of DOS."""
    while at < end:
        if is_delimiter(at, delimiter):
            at += delimiter.size
        elif at[0] in b' \t\r\n\x1a"':
            at += 1
        elif at[0] == <char>0xC2 and at[1] == <char>0xA0:  # a no-break space
            at += 2
        else:
            return False
    return True


cdef str cell_text(const char* at, const char* end):
    if at == end or at[0] != c'"':
        return at[:end - at].decode()
    cdef const char* closing = closing_quote(at, end)
    cdef bytes quoted = at[1:closing - at]
    return (quoted.replace(b'""', b'"') + closing[1:end - closing]).decode()
