/* Files of rules for `kblame check`. */
#include "query/check/rule.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	CLEANUP(rule_list_deinit) rule_list rules = { 0 };

	error_free(rules_parse_file("rules", (const char *)data, size_bytes, NULL, &rules));
	return 0;
}
