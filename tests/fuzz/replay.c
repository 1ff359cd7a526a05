/* Stands in for libFuzzer: gives the target each file that is named. */
#include "fuzz.h"

int main(int argc, char **argv)
{
    require(argc > 1);
    for (int i = 1; i < argc; i++) {
        static uint8_t data[1 << 16];
        FILE *file = fopen(argv[i], "rb");
        require(file);
        size_t size = fread(data, 1, sizeof data, file);
        require(feof(file) && fclose(file) == 0);
        fprintf(stderr, "%s\n", argv[i]);
        LLVMFuzzerTestOneInput(data, size);
    }
    return EXIT_SUCCESS;
}
