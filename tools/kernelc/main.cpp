#include "Driver/Main.h"

int main(int argc, char** argv) { return kernelc::runCommand(argc, argv); }
