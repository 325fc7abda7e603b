// SPDX-License-Identifier: GPL-2.0
#include "cli/cli.h"

int main(int argc, char **argv)
{
    return static_cast<int>(dca::run_cli({argv + 1, argv + argc}));
}
