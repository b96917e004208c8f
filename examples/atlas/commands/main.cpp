#include "commands/commands.hpp"

int main(int count, char** words) { return blau::BLAU_ATLAS_COMMAND(count, words); }
