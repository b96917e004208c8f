#include "main/command/program.hpp"

int main(int count, char** values) { return blau::run_program({values + 1, values + count}); }
