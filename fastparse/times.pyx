"""Columns of times: as printed, in a time zone if one is given, and as instants."""
cimport cython
from libc.stdint cimport SIZE_MAX, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from fastparse cimport spellings, text
from fastparse.base cimport (
    BATCH, IMPOSSIBLE_TIME, INVALID, PRESENT, Value, is_digit, load64, scratch, store64
)
from fastparse.columns cimport Column
from fastparse.lines cimport Lines
from fastparse.spellings cimport (
    BAD_OFFSET, DAY, DAY_FIRST, MONTH_FIRST, NO_OFFSET, UNKNOWN, Date, Moment, read_epoch, read_moment
)
from fastparse.table cimport same
from fastparse.zones cimport Span, Zone, offset_at

from fastparse.spellings import DateOrder

cdef enum:
    PRINTED = 19  # 2013-07-21 09:30:01
    CLOCK = 11  # where the hour is printed
    LONGEST_HEAD = 32
    LONGEST_TAIL = 16

cdef int64_t YEAR_1 = -62135596800, YEAR_10000 = 253402300800

cdef uint8_t MASKS[2 * LONGEST_HEAD]  # ones, then zeros
memset(MASKS, 0xFF, LONGEST_HEAD)

cdef struct Day:
    int64_t midnight
    uint8_t printed[CLOCK]

# The last time that was read the slow way. Most that follow differ from it only in their `09:30:01`, and in a
# fraction of any length. That cuts the text into a head and a tail; with no fraction it is all head.
cdef struct Pattern:
    uint8_t head[LONGEST_HEAD]
    uint8_t head_mask[LONGEST_HEAD]
    uint8_t tail[LONGEST_TAIL]
    uint8_t tail_mask[LONGEST_TAIL]
    size_t length  # SIZE_MAX where there is a fraction, or no pattern
    size_t clock, head_length, tail_length, fewest_digits, most_digits
    Day day
    uint64_t printed_clock
    int offset


@cython.final
cdef class Time(Column):
    """Prints as `2013-07-21 09:30:01`; its number is that in seconds from 1970.

    Given the table of a `zone`, times that have an offset print in that zone. Epochs have the offset 0, and so do
    the other times if `is_utc`. A date alone is never moved.
    """

    cdef spellings.DateOrder order
    cdef Zone zone
    cdef bint is_utc
    cdef int offsets[BATCH]  # of the times as printed
    cdef int least_offset, greatest_offset
    cdef Pattern known
    cdef Day epoch_day, zone_day
    cdef Span span

    def __init__(self, Column source not None, spellings.DateOrder order=UNKNOWN, bytes zone=b"", bint is_utc=False):
        self.source, self.order, self.rejection = source, order, IMPOSSIBLE_TIME
        self.zone, self.is_utc = Zone(zone) if zone else None, is_utc
        self.epoch_day.midnight = self.zone_day.midnight = YEAR_10000  # no day yet
        self.take_offsets()

    def take_offsets(self):
        """The least and the greatest offset met since the last call, in seconds, or None."""
        met = self.least_offset, self.greatest_offset
        self.least_offset, self.greatest_offset = DAY, -DAY
        forget(&self.known)  # a time that fits the pattern is not looked at for its offset
        return met if met[0] <= met[1] else None

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        cdef Value value
        cdef int64_t seconds
        cdef uint64_t clock
        cdef const Value* values = self.source.values
        cdef Pattern* known = &self.known
        cdef uint8_t* printed = scratch(self.spare, BATCH * PRINTED)
        cdef uint8_t* to
        for i in range(lines.count):
            value, to = values[i], printed + i * PRINTED
            if value.state != PRESENT:
                self.values[i] = text.NOTHING  # one value, also where the time has several columns
                continue
            self.values[i], seconds = Value(to, PRINTED, PRESENT), -1
            if matches(known, value):
                clock = load64(value.text + known.clock) if known.clock else known.printed_clock
                seconds = clock_seconds(clock)
            if seconds >= 0:
                memcpy(to, known.day.printed, CLOCK)
                store64(to + CLOCK, clock)
                self.numbers[i], self.offsets[i] = known.day.midnight + seconds, known.offset
            elif not self.read(i, value, to):
                self.values[i] = Value(value.text, value.length, INVALID)
        if self.zone is not None:
            self.convert(lines.count, printed)
        return 0

    cdef void keep(self, const uint32_t* staying, size_t count) noexcept nogil:
        cdef size_t i
        Column.keep(self, staying, count)
        for i in range(count):
            self.offsets[i] = self.offsets[staying[i]]

    cdef bint read(self, size_t i, Value value, uint8_t* to) noexcept nogil:
        """A time that does not fit the pattern."""
        cdef Moment moment
        if read_epoch(value, &self.numbers[i]):
            moment.offset = 0
            print_time(&self.epoch_day, self.numbers[i], to)
        elif read_moment(value, self.order, True, &moment):
            if moment.offset == NO_OFFSET and self.is_utc:
                moment.offset = 0
            self.numbers[i] = moment.midnight + moment.seconds
            print_day(&self.known.day, moment.date, moment.midnight)
            print_time(&self.known.day, self.numbers[i], to)
            learn(&self.known, value, &moment, load64(to + CLOCK))
        else:
            return False
        self.offsets[i] = moment.offset
        if moment.offset < NO_OFFSET:
            self.least_offset = min(self.least_offset, moment.offset)
            self.greatest_offset = max(self.greatest_offset, moment.offset)
        return True

    cdef void convert(self, size_t count, uint8_t* printed) noexcept nogil:
        cdef size_t i
        cdef int offset
        cdef int64_t instant
        for i in range(count):
            offset = self.offsets[i]
            if self.values[i].state != PRESENT or NO_OFFSET <= offset < BAD_OFFSET:
                continue
            instant = self.numbers[i] - offset
            self.offsets[i] = offset_at(self.zone, &self.span, instant, False)
            if self.offsets[i] == offset:
                continue
            self.numbers[i] = instant + self.offsets[i]
            if offset != BAD_OFFSET and YEAR_1 <= self.numbers[i] < YEAR_10000:
                print_time(&self.zone_day, self.numbers[i], printed + i * PRINTED)
            else:
                self.values[i] = Value(self.source.values[i].text, self.source.values[i].length, INVALID)


cdef class Instant(Column):
    """A time's values, but its number is in UTC. A time with no offset is in the time's zone, or else in UTC."""

    cdef Time time
    cdef Span span
    cdef readonly bint met_no_offset

    def __init__(self, Time source not None):
        self.source = self.time = source
        self.rejection = IMPOSSIBLE_TIME

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        cdef int offset
        for i in range(lines.count):
            self.values[i], offset = self.time.values[i], self.time.offsets[i]
            if offset >= NO_OFFSET:
                self.met_no_offset |= self.values[i].state == PRESENT
                offset = 0 if self.time.zone is None else offset_at(self.time.zone, &self.span, self.time.numbers[i], True)
            self.numbers[i] = self.time.numbers[i] - offset
        return 0


cdef class Period(Column):
    """The first `length` characters of a time: 7 for its month, 10 for its day, 13 for its hour."""

    cdef size_t length

    def __init__(self, Time source not None, length):
        self.source, self.length = source, length

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        for i in range(lines.count):
            self.values[i] = self.source.values[i]
            self.values[i].length = min(self.values[i].length, self.length)
        return 0


cdef class Week(Column):
    """A time's ISO week, as `2013-W29`."""

    cdef int64_t monday
    cdef uint64_t printed

    def __init__(self, Time source not None):
        self.source, self.monday = source, YEAR_10000  # no week yet

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        cdef uint8_t* to = scratch(self.spare, 8 * BATCH)
        for i in range(lines.count):
            self.values[i] = self.source.values[i]
            if self.values[i].state == PRESENT:
                if <uint64_t>(self.source.numbers[i] - self.monday) >= 7 * DAY:
                    self.find(self.source.numbers[i])
                store64(to + 8 * i, self.printed)
                self.values[i] = Value(to + 8 * i, 8, PRESENT)
        return 0

    cdef void find(self, int64_t time) noexcept nogil:
        """A week is in the year of its Thursday. The year 1 starts on a Monday."""
        cdef Day thursday
        cdef int64_t past = 0  # whole years before it
        cdef int i
        self.monday = time - (time - YEAR_1) % (7 * DAY)
        find_day(&thursday, self.monday + 3 * DAY)
        for i in range(4):
            past = 10 * past + thursday.printed[i] - 48
        past -= 1
        thursday.printed[5] = b"W"
        print_pair(thursday.printed + 6, ((thursday.midnight - YEAR_1) // DAY - (365 * past + past // 4 - past // 100 + past // 400)) // 7 + 1)
        self.printed = load64(thursday.printed)


cdef class OrderEvidence(Column):
    """Has no values, but notes whether it met dates that can be read only one way, or two."""

    cdef readonly bint day_first, month_first, either

    cdef int fill(self, Lines lines) except -1 nogil:
        cdef size_t i
        cdef Moment as_day, as_month
        cdef bint day_fits, month_fits
        cdef const Value* values = self.source.values
        for i in range(lines.count):
            if i and same(values[i], values[i - 1]):
                continue
            day_fits = read_moment(values[i], DAY_FIRST, True, &as_day)
            month_fits = read_moment(values[i], MONTH_FIRST, True, &as_month)
            self.day_first |= day_fits and not month_fits
            self.month_first |= month_fits and not day_fits
            self.either |= day_fits and month_fits and as_day.midnight != as_month.midnight
        return 0


def read_time(bytes value not None, spellings.DateOrder order, bint numbers=False):
    """The time as printed and in seconds from 1970, or None. Epochs and 2013072109 are times only with `numbers`."""
    cdef Moment moment
    cdef uint8_t printed[PRINTED]
    cdef int64_t seconds
    cdef Value given = Value(value, len(value), PRESENT)
    if not (numbers and read_epoch(given, &seconds)):
        if not read_moment(given, order, numbers, &moment):
            return None
        seconds = moment.midnight + moment.seconds
    cdef Day day
    find_day(&day, seconds)
    print_time(&day, seconds, printed)
    return printed[:PRINTED].decode(), seconds


cdef inline bint matches(const Pattern* known, Value value) noexcept nogil:
    cdef size_t digits
    if value.length != known.length:
        digits = value.length - known.head_length - known.tail_length
        if not (known.fewest_digits <= digits <= known.most_digits and are_digits(value.text + known.head_length, digits)):
            return False
        if differs(value.text + known.head_length + digits, known.tail, known.tail_mask, LONGEST_TAIL):
            return False
    return not differs(value.text, known.head, known.head_mask, LONGEST_HEAD)


cdef inline bint differs(const uint8_t* one, const uint8_t* other, const uint8_t* mask, size_t length) noexcept nogil:
    cdef uint64_t difference = 0
    cdef size_t at
    for at in range(0, length, 8):
        difference |= (load64(one + at) ^ load64(other + at)) & load64(mask + at)
    return difference != 0


cdef inline bint are_digits(const uint8_t* at, size_t count) noexcept nogil:
    """For 1 to 9 bytes."""
    cdef uint64_t digits = load64(at) ^ load64(b"00000000")
    cdef uint64_t excess = (digits | (digits + 0x7676767676767676ULL)) & 0x8080808080808080ULL
    return not excess << (64 - 8 * min(count, <size_t>8)) and is_digit(at[count - 1])


cdef inline void forget(Pattern* known) noexcept nogil:
    known.length, known.fewest_digits, known.most_digits = SIZE_MAX, 1, 0


cdef inline void learn(Pattern* known, Value value, const Moment* moment, uint64_t printed_clock) noexcept nogil:
    cdef size_t head = moment.fraction - value.text if moment.fraction_length else value.length
    cdef size_t digits = moment.fraction_length, tail = value.length - head - digits
    forget(known)
    if head > LONGEST_HEAD or tail > LONGEST_TAIL or digits > 9:
        return
    known.offset, known.printed_clock = moment.offset, printed_clock
    known.clock, known.head_length, known.tail_length = 0, head, tail
    keep(known.head, known.head_mask, LONGEST_HEAD, value.text, head)
    if not digits:
        known.length = head
    else:
        keep(known.tail, known.tail_mask, LONGEST_TAIL, moment.fraction + digits, tail)
        known.fewest_digits = known.most_digits = digits
        if moment.fraction[-1] == b".":  # after other marks, more or fewer digits may be an offset or a year
            known.fewest_digits, known.most_digits = 1, 9
    if moment.clock != NULL and moment.clock + 8 <= value.text + head and load64(moment.clock) == printed_clock:
        known.clock = moment.clock - value.text
        store64(known.head_mask + known.clock, 0)


cdef inline void keep(uint8_t* copy, uint8_t* mask, size_t size, const uint8_t* padded, size_t length) noexcept nogil:
    memcpy(copy, padded, size)
    memcpy(mask, MASKS + LONGEST_HEAD - length, size)


cdef inline int64_t clock_seconds(uint64_t clock) noexcept nogil:
    """The seconds since midnight in `09:30:01`, or -1."""
    cdef uint64_t digits = clock ^ load64(b"00:00:00")
    cdef uint64_t excess = (digits | (digits + 0x767A7F767A7F767DULL)) & 0x8080808080808080ULL
    cdef uint64_t pairs = 10 * digits + (digits >> 8)
    if excess or pairs & 0xFF > 23:
        return -1
    return 3600 * (pairs & 0xFF) + 60 * (pairs >> 24 & 0xFF) + (pairs >> 48 & 0xFF)


cdef inline void print_time(Day* last, int64_t time, uint8_t* to) noexcept nogil:
    if <uint64_t>(time - last.midnight) >= DAY:
        find_day(last, time)
    cdef uint32_t seconds = time - last.midnight
    cdef uint32_t minutes = seconds // <uint32_t>60, hours = seconds // <uint32_t>3600
    cdef uint64_t pairs = hours | <uint64_t>(minutes - 60 * hours) << 24 | <uint64_t>(seconds - 60 * minutes) << 48
    cdef uint64_t tens = pairs * 103 >> 10 & 0x000F00000F00000FULL  # of all three at once
    memcpy(to, last.printed, CLOCK)
    store64(to + CLOCK, load64(b"00:00:00") + tens + (pairs - 10 * tens << 8))


cdef void find_day(Day* day, int64_t time) noexcept nogil:
    """For the years 1 to 9999. Years are counted from March, so the leap day comes last."""
    cdef int days = (time - YEAR_1) // DAY
    cdef int64_t midnight = YEAR_1 + <int64_t>days * DAY
    days += 306  # from March of the year 0
    cdef int century = (4 * days + 3) // 146097
    days -= 146097 * century // 4
    cdef int year = (4 * days + 3) // 1461
    days -= 1461 * year // 4
    cdef int month = (5 * days + 2) // 153
    year += 100 * century + (month >= 10)
    print_day(day, Date(year, (month + 2) % 12 + 1, days - (153 * month + 2) // 5 + 1), midnight)


cdef inline void print_day(Day* day, Date date, int64_t midnight) noexcept nogil:
    day.midnight = midnight
    memcpy(day.printed, b"0000-00-00 ", CLOCK)
    print_pair(day.printed, date.year // 100)
    print_pair(day.printed + 2, date.year % 100)
    print_pair(day.printed + 5, date.month)
    print_pair(day.printed + 8, date.day)


cdef inline void print_pair(uint8_t* to, unsigned number) noexcept nogil:
    to[0], to[1] = 48 + number // 10, 48 + number % 10
