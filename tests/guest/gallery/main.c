// SPDX-License-Identifier: GPL-2.0
/*
 * gallery                                  lists the programs, each with its kind of misuse
 * gallery DEVICE GID-INDEX bug|twin [NAME] runs one, or each in a process of that name
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gallery.h"

static struct program programs[64];
static int count;

bool buggy;

void add_program(struct program program)
{
	programs[count++] = program;
}

static int run(const struct program *program, char **argv)
{
	bool worked;

	prctl(PR_SET_NAME, program->name);
	open_device(argv[1], atoi(argv[2]));
	worked = program->run();
	printf("%s %s\n", program->name, worked ? "works" : "fails");
	return !worked;
}

int main(int argc, char **argv)
{
	const struct program *program;
	int status, failed = 0;

	buggy = argc > 3 && !strcmp(argv[3], "bug");
	for (program = programs; program < programs + count; program++) {
		if (argc < 4)
			printf("%s %s\n", program->name, program->kind);
		else if (argc > 4 ? !strcmp(argv[4], program->name) : !fork())
			return run(program, argv);
		else if (argc == 4)
			failed |= wait(&status) < 0 || status;
	}
	return argc > 4 ? 2 : failed;
}
