#include <string>

// The instructions that this becomes tell which CPU it was compiled for.
typedef float Floats __attribute__((vector_size(64)));
extern "C"
#ifdef __clang__
__attribute__((min_vector_width(512)))  // or it would halve them, even for AVX-512
#endif
void scale(Floats* x, const Floats* by, const Floats* plus) { *x = *x * *by + *plus; }

namespace tensorflow {
std::string Name(int number) { return "stand-in " + std::to_string(number); }
}
