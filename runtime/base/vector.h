/* Vector kernels are chosen at run time. Each has a portable twin, against which it is tested. */
#ifndef RUNTIME_VECTOR_H
#define RUNTIME_VECTOR_H

#ifdef __x86_64__
#include <immintrin.h>

#define AVX512 __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,bmi2")))

/* Every processor with the byte and word instructions has the others too. */
#define FASTEST(avx512, portable) (__builtin_cpu_supports("avx512bw") ? (avx512) : (portable))
#else
#define FASTEST(avx512, portable) (portable)
#endif

#endif
