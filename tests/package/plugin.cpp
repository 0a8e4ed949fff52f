// Another library in the host, which formats numbers with the system's libstdc++.
#include <iostream>

extern "C" void say() { std::cout << 0.5 << ' ' << 1000 << '\n' << std::flush; }
