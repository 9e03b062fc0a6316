"""The hash table that mappers, combiners and reducers all aggregate in."""
cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.string cimport memcpy, memset

from fastparse.aggregates cimport merge_states
from fastparse.base cimport BATCH, PRESENT, prefetch, room, scratch

cdef enum:
    FIRST_SLOTS = 1024


@cython.final
cdef class HashTable:
    """Maps keys to the states of aggregates. A table of keys from a log needs a secret `seed`."""

    def __init__(self, States states not None, uint64_t seed=0x243F6A8885A308D3, bint holds_pairs=False):
        self.states, self.width, self.holds_pairs, self.seed = states, states.width, holds_pairs, seed
        self.records = Buffer()
        self._resize(FIRST_SLOTS)

    def __len__(self):
        return self.count

    @property
    def nbytes(self):
        """What the present records need, with their share of slots."""
        return self.records.size + 24 * self.count

    cdef int _resize(self, size_t slot_count) except -1 nogil:
        cdef size_t i, at, mask = slot_count - 1
        cdef uint64_t* slots
        with gil:
            memory = Buffer()
            with nogil:
                slots = <uint64_t*>memset(scratch(memory, 8 * slot_count), 0, 8 * slot_count)
                for i in range(self.slot_mask + 1 if self.count else 0):
                    if self.slots[i]:
                        at = self.slots[i] >> 32 & mask
                        while slots[at]:
                            at = (at + 1) & mask
                        slots[at] = self.slots[i]
            self.slot_memory, self.slots, self.slot_mask = memory, slots, mask
        return 0

    cdef inline uint64_t _hash(self, Value key) noexcept nogil:
        if self.holds_pairs:
            return mix(load64(key.text) ^ load64(key.text + 8), 0xD6E8FEB86659FD93ULL)
        return hash_text(key, self.seed)

    cdef inline uint64_t _bucket_hash(self, Value key) noexcept nogil:
        """The same for all the days of a visit."""
        return mix(load64(key.text), 0xD6E8FEB86659FD93ULL) if self.holds_pairs else hash_text(key, self.seed)

    cdef int add(self, const Value* keys, States given, const Number* states, size_t count) except -1 nogil:
        """Add up to BATCH keys, each with the `given` states: all of the table's, or a part of them."""
        cdef uint64_t tags[BATCH]
        cdef size_t i, at, size = 0, width = self.width, given_width = given.width, offset = given.offset
        if 2 * (self.count + count) > self.slot_mask:
            self._resize(2 * (self.slot_mask + 1))
        cdef uint64_t* slots = self.slots
        cdef size_t mask = self.slot_mask
        for i in range(count):
            tags[i] = <uint32_t>self._hash(keys[i])
            prefetch(&slots[tags[i] & mask])
            size += 4 + keys[i].length + 8 * width
        if self.records.size + size >= 0xFFFFFFFFULL:
            raise MemoryError("a table may hold at most 4 GiB")
        cdef uint8_t* end = room(self.records, size)
        cdef uint8_t* records = self.records.data
        cdef uint8_t* record
        if self.records.size > 1 << 19:  # too large to be in the nearest caches
            for i in range(count):
                prefetch(records + <uint32_t>slots[tags[i] & mask])
        for i in range(count):
            at = find(slots, mask, records, tags[i], keys[i])
            if slots[at]:
                record = records + <uint32_t>slots[at] - 1
                merge_states(given, <Number*>(record + 4 + keys[i].length) + offset, states + i * given_width)
                continue
            slots[at] = tags[i] << 32 | (end - records + 1)
            memcpy(end, &keys[i].length, 4)
            copy_key(end + 4, keys[i])
            end += 4 + keys[i].length
            if given_width < width:
                memcpy(end, self.states.blank.data, 8 * width)
            for at in range(given_width):
                (<Number*>end)[offset + at] = states[i * given_width + at]
            end += 8 * width
            self.records.size = end - records
            self.count += 1
        return 0

    cdef const uint8_t* get(self, Value key) noexcept nogil:
        """Where the key's states are, or NULL."""
        cdef size_t at = find(self.slots, self.slot_mask, self.records.data, <uint32_t>self._hash(key), key)
        return self.records.data + <uint32_t>self.slots[at] + 3 + key.length if self.slots[at] else NULL

    def merge(self, bytes block not None):
        """Add the records of a block that a like table gave."""
        cdef const uint8_t* at = block
        cdef const uint8_t* end = at + len(block)
        cdef const uint8_t* record
        cdef Value keys[BATCH]
        cdef size_t count, i, width = self.width
        cdef Buffer batch = self.states.new_batch()
        cdef Number* states = <Number*>batch.data
        with nogil:
            while at < end:
                count = 0
                while at < end and count < BATCH:
                    record, at = at, record_end(at, end, width)
                    keys[count] = key_of(record)
                    if self.holds_pairs and keys[count].length < DIGEST:
                        raise ValueError("a pair has no digest")
                    for i in range(width):
                        states[count * width + i] = states_of(record)[i]
                    count += 1
                self.add(keys, self.states, states, count)

    def drain(self, size_t buckets=1, uint64_t level=0):
        """Empty the table into a block for each bucket. Each `level` spreads the keys in another way."""
        if buckets < 1:
            raise ValueError("there must be a bucket")
        if buckets == 1:
            blocks = [self.records.take()]
            self.clear()
            return blocks
        cdef Buffer work = Buffer()
        cdef size_t* cursors = <size_t*>memset(scratch(work, 8 * buckets + 4 * self.count), 0, 8 * buckets)
        cdef uint32_t* targets = <uint32_t*>(cursors + buckets)
        cdef uint64_t spread = mix(level + 1, 0x9E3779B97F4A7C15ULL) | 1
        cdef const uint8_t* record = self.records.data
        cdef size_t i, size
        with nogil:
            for i in range(self.count):
                targets[i] = (self._bucket_hash(key_of(record)) * spread >> 32) * buckets >> 32
                size = record_size(record, self.width)
                cursors[targets[i]] += size
                record += size
        blocks = [PyBytes_FromStringAndSize(NULL, cursors[i]) for i in range(buckets)]
        for i in range(buckets):
            cursors[i] = <size_t>PyBytes_AS_STRING(blocks[i])
        record = self.records.data
        with nogil:
            for i in range(self.count):
                size = record_size(record, self.width)
                copy_key(<uint8_t*>cursors[targets[i]], Value(record, size, PRESENT))
                cursors[targets[i]] += size
                record += size
        self.clear()
        return blocks

    def clear(self):
        if self.count:
            memset(self.slots, 0, 8 * (self.slot_mask + 1))
        self.records.size = self.count = 0


cdef inline size_t find(
    const uint64_t* slots, size_t mask, const uint8_t* records, uint64_t tag, Value key
) noexcept nogil:
    """The slot that holds the key, or the free one where it belongs."""
    cdef size_t at = tag & mask
    while slots[at] and not (slots[at] >> 32 == tag and same(key_of(records + <uint32_t>slots[at] - 1), key)):
        at = (at + 1) & mask
    return at


cdef inline void copy_key(uint8_t* to, Value key) noexcept nogil:
    if 16 <= key.length <= 32:  # most pairs
        memcpy(to, key.text, 16)
        memcpy(to + key.length - 16, key.text + key.length - 16, 16)
    else:
        memcpy(to, key.text, key.length)
