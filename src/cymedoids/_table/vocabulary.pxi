# Numbering distinct words. A dict would need a string for every cell, and is slow once it is large.

cdef extern from "Python.h":
    const char* PyUnicode_AsUTF8AndSize(object text, intp* size) except NULL

cdef struct Word:
    const char* text
    intp size
    uint64_t digest  # 32 bits


cdef inline Word make_word(const char* text, intp size) noexcept nogil:
    cdef uint64_t digest = size
    cdef intp i
    for i in range(size):
        digest = 257 * digest + <uint8_t>text[i]
    return Word(text, size, (digest ^ (digest >> 32)) * 0x9E3779B97F4A7C15ULL >> 32)


cdef Word stripped_cell(const char* start, const char* end, list owners) except *:
    """For most cells that is a part of the cell as it stands; `owners` keeps the others' text."""
    cdef const char* first = start
    cdef const char* last = end - 1
    cdef bytes text
    if start[0] == c'"' and find(c'"', start + 1, end) == last:
        first, last = first + 1, last - 1
    if first > last or (c'"' < first[0] <= c"~" and c" " < last[0] <= c"~"):  # no space at an end
        return make_word(first, last + 1 - first)
    text = cell_text(start, end).strip().encode()
    owners.append(text)
    return make_word(text, len(text))


@cython.final
cdef class Vocabulary:
    """The distinct `words` of a column, in the order in which they were met."""

    cdef readonly list words
    cdef uint64_t[::1] slots  # a word's digest above its code + 1, or 0; at most half are used

    def __init__(self):
        self.words, self.slots = [], np.zeros(16, np.uint64)

    cdef void expect(self, Word word) noexcept:
        prefetch(&self.slots[word.digest & (self.slots.shape[0] - 1)])

    cdef intp code_of(self, Word word) except -1:
        cdef uint64_t mask = self.slots.shape[0] - 1, slot = word.digest & mask
        cdef const char* known
        cdef intp code, known_size
        while self.slots[slot]:
            if self.slots[slot] >> 32 == word.digest:
                code = <uint32_t>self.slots[slot] - 1
                known = PyUnicode_AsUTF8AndSize(self.words[code], &known_size)
                if known_size == word.size and memcmp(known, word.text, word.size) == 0:
                    return code
            slot = (slot + 1) & mask
        code = len(self.words)
        self.words.append(word.text[:word.size].decode())
        self.slots[slot] = word.digest << 32 | <uint64_t>(code + 1)
        if 2 * code > self.slots.shape[0]:
            self.grow()
        return code

    cdef int grow(self) except -1:
        cdef uint64_t[::1] slots = np.zeros(2 * self.slots.shape[0], np.uint64)
        cdef uint64_t mask = slots.shape[0] - 1, slot
        cdef intp old
        for old in range(self.slots.shape[0]):
            if self.slots[old]:
                slot = self.slots[old] >> 32 & mask
                while slots[slot]:
                    slot = (slot + 1) & mask
                slots[slot] = self.slots[old]
        self.slots = slots
        return 0
