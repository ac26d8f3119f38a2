/* Tells what a plain argument stands for: a number, a file to read or a program to run. */
#pragma once

enum operand {
	OPERAND_UNKNOWN,
	OPERAND_NUMBER, /* or a time */
	OPERAND_FILE,
	OPERAND_PROGRAM,
	OPERAND_FILE_OR_PROGRAM,
	OPERAND_PROGRAM_OFF_PATH, /* it is in the current directory, and needs ./ */
};

enum operand operand_classify(const char *word);

/* The newer of perf's and kwork's default files in the current directory, or NULL. */
const char *operand_default_file(void);
