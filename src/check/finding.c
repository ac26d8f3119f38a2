#include "check/finding.h"

#include "util/mem.h"

void findings_add(struct findings *findings, enum finding_group group, const char *topic,
		  enum verdict verdict, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	*array_push(findings->at, findings->count) =
		(struct finding){ group, verdict, topic, mem_vformat(format, args) };
	va_end(args);
}

void findings_release(struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		free(findings->at[i].text);
	free(findings->at);
}
