/* Vector kernels are chosen at run time. Each has a portable twin, against which it is tested. */
#ifndef RUNTIME_VECTOR_H
#define RUNTIME_VECTOR_H

enum vectors { VECTORS_PORTABLE, VECTORS_AVX2, VECTORS_AVX512 };

#ifdef __x86_64__

#define AVX2 __attribute__((target("avx2,bmi2")))
#define AVX512 __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,bmi2")))

#define BY_VECTORS(vectors, portable, avx2, avx512) \
    (__typeof__(portable) *[]){portable, avx2, avx512}[vectors]

static inline enum vectors best_vectors(void)
{
    /* Every processor with the byte and word instructions has the others too. */
    if (__builtin_cpu_supports("avx512bw")) {
        return VECTORS_AVX512;
    }
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") ? VECTORS_AVX2
                                                                            : VECTORS_PORTABLE;
}

#else

#define BY_VECTORS(vectors, portable, avx2, avx512) ((void)(vectors), (portable))

static inline enum vectors best_vectors(void)
{
    return VECTORS_PORTABLE;
}

#endif

#endif
