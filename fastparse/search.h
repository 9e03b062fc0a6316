/* Searches of 64 places at a step. Most URLs take one or two, where steps of 16 end in a mispredicted branch. */
#include "vector.h"

typedef uint8_t fp_sixteen __attribute__((vector_size(16), aligned(1), may_alias));
#define FP_AT(offset) (*(const fp_sixteen *)(p + i + (offset)))
#define FP_LIKE(offset) ((FP_AT(offset) | blur) == (uint8_t)(text[offset] | blur))
#define FP_FIRST_WHERE(test)                                                      \
    fp_sixteen hits[4];                                                           \
    for (int i = 0; i < 64; i += 16)                                              \
        hits[i / 16] = (fp_sixteen)(test) | ' '; /* so only a hit is unusual */   \
    return fp_first_unusual_of_64((const uint8_t *)hits)

/* The offset of the first that holds a or b; 64 if none does. */
FP_INLINE unsigned fp_first_either(const uint8_t *p, uint8_t a, uint8_t b) {
    FP_FIRST_WHERE((FP_AT(0) == a) | (FP_AT(0) == b));
}

/* The same for a text's first, middle and last bytes, each in its place. The bits of `blur` are ignored. */
FP_INLINE unsigned fp_first_likeness(const uint8_t *p, const uint8_t *text, size_t length, uint8_t blur) {
    size_t middle = length / 2, last = length - 1;
    FP_FIRST_WHERE(FP_LIKE(0) & FP_LIKE(middle) & FP_LIKE(last));
}
