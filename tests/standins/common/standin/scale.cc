#include <string>

// The instructions that this becomes tell which CPU it was compiled for.
typedef float Floats __attribute__((vector_size(64)));
extern "C" void scale(Floats* x, const Floats* by, const Floats* plus) { *x = *x * *by + *plus; }

namespace tensorflow {
std::string Name(int number) { return "stand-in " + std::to_string(number); }
}
