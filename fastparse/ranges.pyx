# cython: boundscheck=False
"""Finds the region of an IP address in a compiled range table.

A range reaches from its start to the next one's, and a new range starts at every 16-bit prefix.
The file is these arrays, little-endian, end to end:

    Header
    ipv6_starts     Address for each IPv6 range
    index           uint32: the first range of each IPv4 prefix, then of each IPv6 prefix, then the range count
    range_regions   uint32 for each range, the IPv4 ones first
    labels          four Labels for each region
    ipv4_starts     uint16 for each IPv4 range: the bits after the prefix
    text            what the labels point to, then LABEL_PADDING bytes
"""

import mmap
import os
from array import array

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memchr

from fastparse.address cimport Address, from_ipv4, is_ipv4, parse_address

cdef extern from * nogil:
    void __builtin_prefetch(const void*)

MAGIC = b"pydoop-ranges-1\n"

cpdef enum:
    PREFIXES = 65536
    LABEL_PADDING = 16

cdef enum:
    BATCH = 256


cdef struct Header:
    char[16] magic
    uint32_t ipv4_count
    uint32_t ipv6_count
    uint32_t region_count
    uint32_t text_size


cdef struct Search:
    uint32_t first  # the answer is one of the `width` ranges from this one on
    uint32_t width


ctypedef fused Start:
    uint16_t
    Address


cdef inline void narrow(
    const Start* starts, size_t first_range, const Address* addresses, Search* searches,
    uint32_t* pending, size_t count,
) noexcept nogil:
    """Finish the pending binary searches a step at a time, so that their cache misses overlap."""
    cdef size_t turn, kept
    cdef uint32_t which, half
    cdef Search search
    cdef const Start* start
    cdef const Address* address
    cdef bint reached
    while count:
        kept = 0
        for turn in range(count):
            which = pending[turn]
            search, address = searches[which], addresses + which
            half = search.width >> 1
            start = starts + (search.first + half - first_range)
            if Start is Address:
                reached = (start.high < address.high) | (start.high == address.high) & (start.low <= address.low)
            else:
                reached = start[0] <= <uint16_t>address.low
            search.first += half & -<uint32_t>reached
            search.width -= half
            __builtin_prefetch(starts + (search.first + (search.width >> 1) - first_range))
            searches[which] = search
            pending[kept] = which
            kept += search.width > 1
        count = kept


cdef bint is_sound(const uint32_t* index, uint64_t ipv4_count, uint64_t range_count) noexcept nogil:
    cdef uint32_t faults = 0
    cdef size_t prefix
    for prefix in range(<size_t>2 * PREFIXES):
        faults |= index[prefix] >= index[prefix + 1]
    return not faults and index[PREFIXES] == ipv4_count and index[2 * PREFIXES] == range_count


@cython.final
cdef class RangeTable:
    """A memory-mapped table. It is never written to, so threads can share it.

    Opening checks the size and the index. Region numbers and labels are too many for that, and are
    checked as they are used.
    """

    @cython.boundscheck(False)  # an empty view has no first item, only an address
    def __cinit__(self, source):
        """`source` is the table's path, or a memoryview of its bytes."""
        damaged = ValueError(f"{source} is not a whole range table")
        if not isinstance(source, memoryview):
            with open(source, "rb", buffering=0) as file:
                if not os.fstat(file.fileno()).st_size:
                    raise damaged
                source = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.content = source
        cdef uint64_t size = self.content.shape[0]
        cdef const Header* header = <const Header*>&self.content[0]
        if size < sizeof(Header) or header.magic[:16] != MAGIC:
            raise damaged

        cdef uint64_t range_count = <uint64_t>header.ipv4_count + header.ipv6_count
        self.ipv4_count, self.region_count = header.ipv4_count, header.region_count
        self.text_size = header.text_size
        self.ipv6_starts = <const Address*>(header + 1)
        self.index = <const uint32_t*>(self.ipv6_starts + header.ipv6_count)
        self.range_regions = self.index + 2 * PREFIXES + 1
        self.labels = <const Label*>(self.range_regions + range_count)
        self.ipv4_starts = <const uint16_t*>(self.labels + 4 * <uint64_t>self.region_count)
        self.text = <const uint8_t*>(self.ipv4_starts + self.ipv4_count)
        if size != <uint64_t>(self.text - &self.content[0]) + self.text_size + LABEL_PADDING:
            raise damaged
        if not self.region_count or not is_sound(self.index, self.ipv4_count, range_count):
            raise damaged

    cdef void find_many(self, const Address* addresses, uint32_t* regions, size_t count) noexcept nogil:
        cdef size_t batch
        while count:
            batch = min(count, <size_t>BATCH)
            find_batch(self, addresses, regions, batch)
            addresses += batch
            regions += batch
            count -= batch

    cdef const uint8_t* label(self, uint32_t region, int part, uint32_t* length) noexcept nogil:
        cdef Label label = self.labels[4 * <size_t>region + part]
        if <uint64_t>label.offset + label.length > self.text_size:
            label.offset = label.length = 0
        length[0] = label.length
        return self.text + label.offset

    def place(self, uint32_t region):
        """A region's country, province, city and ISP."""
        cdef uint32_t length
        cdef const uint8_t* text
        if region >= self.region_count:
            raise IndexError(f"there is no region {region}")
        parts = []
        for part in range(4):
            text = self.label(region, part, &length)
            parts.append((<const char*>text)[:length].decode())
        return tuple(parts)

    def names(self, part):
        """Each different name in that part of a place, with its country."""
        cdef uint32_t region
        cdef size_t chosen = range(4)[part]
        regions = {
            <uint64_t>self.labels[4 * region].offset << 32 | self.labels[4 * region + chosen].offset: region
            for region in range(self.region_count)
        }
        return {(place[0], place[chosen]) for place in map(self.place, regions.values())}

    def lookup(self, ip):
        """The country, province, city and ISP of an address in any form that a log may hold."""
        cdef bytes text = ip.encode(errors="replace") if isinstance(ip, str) else ip
        cdef Address address
        cdef uint32_t region
        parse_address(text, len(text), &address)
        self.find_many(&address, &region, 1)
        return self.place(region)

    @cython.boundscheck(False)
    def find_ipv4(self, const uint32_t[::1] numbers not None):
        """The region of each IPv4 address in a buffer of unsigned 32-bit numbers."""
        cdef size_t count = numbers.shape[0], done = 0, batch, at
        cdef Address[BATCH] addresses
        result = array("I", [0]) * count
        cdef uint32_t[::1] regions = result
        with nogil:
            while done < count:
                batch = min(count - done, <size_t>BATCH)
                for at in range(batch):
                    addresses[at] = from_ipv4(numbers[done + at])
                self.find_many(addresses, &regions[done], batch)
                done += batch
        return result

    @cython.boundscheck(False)
    def find_lines(self, const uint8_t[::1] lines not None):
        """The region of each address in text that has one a line."""
        cdef const uint8_t* line = &lines[0]
        cdef const uint8_t* end = line + lines.shape[0]
        cdef const uint8_t* line_end
        cdef size_t batch
        cdef Address[BATCH] addresses
        cdef uint32_t[BATCH] regions
        result = array("I")
        while line < end:
            batch = 0
            while line < end and batch < BATCH:
                line_end = <const uint8_t*>memchr(line, c'\n', end - line)
                if not line_end:
                    line_end = end
                parse_address(line, line_end - line, &addresses[batch])
                line = line_end + 1
                batch += 1
            self.find_many(addresses, regions, batch)
            result.frombytes((<const char*>regions)[:batch * sizeof(uint32_t)])
        return result


cdef void find_batch(RangeTable table, const Address* addresses, uint32_t* regions, size_t count) noexcept nogil:
    cdef Search[BATCH] searches
    cdef uint32_t[BATCH] pending_ipv4, pending_ipv6
    cdef size_t ipv4_searches = 0, ipv6_searches = 0, at, prefix
    cdef uint32_t region
    cdef Search search
    cdef bint ipv4
    for at in range(count):
        ipv4 = is_ipv4(addresses + at)
        prefix = <uint16_t>(addresses[at].low >> 16) if ipv4 else PREFIXES + (addresses[at].high >> 48)
        search.first = table.index[prefix]
        search.width = table.index[prefix + 1] - search.first
        searches[at] = search
        pending_ipv4[ipv4_searches] = pending_ipv6[ipv6_searches] = at
        ipv4_searches += ipv4 & (search.width > 1)
        ipv6_searches += (not ipv4) & (search.width > 1)
    narrow(table.ipv4_starts, 0, addresses, searches, pending_ipv4, ipv4_searches)
    narrow(table.ipv6_starts, table.ipv4_count, addresses, searches, pending_ipv6, ipv6_searches)
    for at in range(count):
        region = table.range_regions[searches[at].first]
        regions[at] = region if region < table.region_count else 0
