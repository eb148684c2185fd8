"""Writers of test traces, and runners of kblame and of the tools it is compared with."""
