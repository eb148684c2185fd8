/*
 * A fixed list of system calls, with no C library, so that it builds for every ABI. It exits with
 * the line of the first call that the kernel did not answer as expected.
 *
 * any_abi [NEXT ARGUMENT...] ends by running NEXT, with descriptor 3 closed on exec and 4 not.
 * With -DWAITING it only reads one byte, and then spins.
 * With -DBY_INTERRUPT, x86-64 code makes its getpid calls through int 0x80.
 */
#if defined(__x86_64__) && defined(__ILP32__)
#define NR(x86_64, i386, arm, arm64) (0x40000000 | x86_64)
#define EXECVE 520
#define RECVFROM 517
#elif defined(__x86_64__)
#define NR(x86_64, i386, arm, arm64) x86_64
#define EXECVE 59
#define RECVFROM 45
#elif defined(__i386__)
#define NR(x86_64, i386, arm, arm64) i386
#elif defined(__arm__)
#define NR(x86_64, i386, arm, arm64) arm
#else
#define NR(x86_64, i386, arm, arm64) arm64
#endif

typedef unsigned long word;

static long enter(word number, const word *a)
{
#if defined(__x86_64__)
	register unsigned long long r10 __asm__("r10") = a[3], r8 __asm__("r8") = a[4],
					r9 __asm__("r9") = a[5];
	long long result = number;

	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(a[0] + 0ull), "S"(a[1] + 0ull), "d"(a[2] + 0ull), "r"(r10), "r"(r8),
			   "r"(r9)
			 : "rcx", "r11", "memory");
	return (long)result;
#elif defined(__i386__)
	__asm__ volatile("int $0x80"
			 : "+a"(number)
			 : "b"(a[0]), "c"(a[1]), "d"(a[2]), "S"(a[3]), "D"(a[4])
			 : "memory");
	return (long)number;
#elif defined(__arm__)
	register word r0 __asm__("r0") = a[0], r1 __asm__("r1") = a[1], r2 __asm__("r2") = a[2],
			 r3 __asm__("r3") = a[3], r4 __asm__("r4") = a[4], r5 __asm__("r5") = a[5],
			 r7 __asm__("r7") = number;

	__asm__ volatile("svc 0"
			 : "+r"(r0)
			 : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r5), "r"(r7)
			 : "memory");
	return (long)r0;
#else
	register word x0 __asm__("x0") = a[0], x1 __asm__("x1") = a[1], x2 __asm__("x2") = a[2],
			 x3 __asm__("x3") = a[3], x4 __asm__("x4") = a[4], x5 __asm__("x5") = a[5],
			 x8 __asm__("x8") = number;

	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
			 : "memory");
	return (long)x0;
#endif
}

#define CALL(number, ...) enter(number, (const word[6]){ __VA_ARGS__ })
#ifdef __i386__
#define SOCKET_CALL(selector, number, ...) CALL(102, selector, (word)(const word[6]){ __VA_ARGS__ })
#else
#define SOCKET_CALL(selector, number, ...) CALL(number, __VA_ARGS__)
#endif
#define EXIT(status) CALL(NR(231, 252, 248, 94), status)
#define EXPECT(call, result) ((call) == (result) ? 0 : EXIT(__LINE__))
#define WRITE(fd, size) CALL(NR(1, 4, 4, 64), fd, (word)data, size)
#define CLOSE(fd) CALL(NR(3, 6, 6, 57), fd)
#define HERE ((word)-100)
#if defined(__arm__)
#define LARGE_FILE 0400000
#elif defined(__i386__)
#define LARGE_FILE 0100000
#else
#define LARGE_FILE 0
#endif

static char data[1000];

static void ask_for_pid(void)
{
	for (int i = 0; i < 90; i++) {
#ifdef BY_INTERRUPT
		int number = 20;

		__asm__ volatile("int $0x80" : "+a"(number) : : "r8", "r9", "r10", "r11");
#else
		CALL(NR(39, 20, 20, 172), 0);
#endif
	}
}

static void use_files(void)
{
	EXPECT(CALL(NR(257, 295, 322, 56), HERE, (word) "missing"), -2);
	EXPECT(CALL(NR(257, 295, 322, 56), HERE, (word) "plain", 0101 | LARGE_FILE, 0644), 3);
	for (int i = 0; i < 3; i++)
		EXPECT(WRITE(3, 777), 777);
#if defined(__arm__)
	EXPECT(CALL(181, 3, (word)data, 100, 0, 0, 1), 100); /* pwrite64, at 4 GiB */
	EXPECT(CALL(0xf0005, 0), 0);			     /* set_tls */
#elif defined(__i386__)
	EXPECT(CALL(181, 3, (word)data, 100, 0, 1), 100);
#else
	EXPECT(CALL(NR(18, 0, 0, 68), 3, (word)data, 100, 0), 100);
#endif
	CLOSE(3);
}

/* Sends itself a datagram, peeks at it and reads it. */
static void use_socket(void)
{
	static const unsigned char address[16] = { 2, 0, 0x13, 0xc8, 127, 0, 0, 200 };

	EXPECT(SOCKET_CALL(1, NR(41, 0, 281, 198), 2, 2, 0), 3);
	EXPECT(SOCKET_CALL(2, NR(49, 0, 282, 200), 3, (word)address, 16), 0);
	EXPECT(SOCKET_CALL(3, NR(42, 0, 283, 203), 3, (word)address, 16), 0);
	EXPECT(SOCKET_CALL(11, NR(44, 0, 290, 206), 3, (word)data, 55), 55);
	EXPECT(SOCKET_CALL(12, NR(RECVFROM, 0, 292, 207), 3, (word)data, 99, 2), 55);
	EXPECT(SOCKET_CALL(12, NR(RECVFROM, 0, 292, 207), 3, (word)data, 99, 0), 55);
	CLOSE(3);
}

__attribute__((used)) static void start(word *stack)
{
	static const unsigned long long closed[3] = { 02000101, 0644 }, kept[3] = { 0101, 0644 };

#ifdef WAITING
	CALL(NR(0, 3, 3, 63), 0, (word)data, 1);
	for (;;)
		continue;
#endif
	/* The program before this one may have left them. */
	EXPECT(WRITE(3, 5), -9);
	WRITE(4, 6);
	CLOSE(4);
	ask_for_pid();
	use_files();
	use_socket();
	if (stack[0] == 1)
		EXIT(0);
	EXPECT(CALL(NR(437, 437, 437, 437), HERE, (word) "closed", (word)closed, 24), 3);
	EXPECT(CALL(NR(437, 437, 437, 437), HERE, (word) "kept", (word)kept, 24), 4);
	CALL(NR(EXECVE, 11, 11, 221), stack[2], (word)(stack + 2), 0);
	EXIT(1);
}

#if defined(__x86_64__)
__asm__(".globl _start; _start: mov %rsp, %rdi; call start");
#elif defined(__i386__)
__asm__(".globl _start; _start: push %esp; call start");
#elif defined(__arm__)
__asm__(".globl _start\n_start: mov r0, sp\nbl start");
#else
__asm__(".globl _start\n_start: mov x0, sp\nbl start");
#endif
