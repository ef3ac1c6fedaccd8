#include <zlib.h>

#include <iostream>

// Each part adds its number to this as the program starts.
int total;

float MultiplyAdd(float a, float b, float c) { return a * b + c; }

int main() { std::cout << total << " " << std::hex << crc32(0, (const Bytef*)"abc", 3) << "\n"; }
