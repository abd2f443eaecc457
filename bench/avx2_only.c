/* Hides AVX-512 from a program and its libraries, so that both sides of a benchmark choose their
 * AVX2 code. Linux makes CPUID fault, and the handler answers without those bits. It is loaded with
 * LD_AUDIT, since a library chooses its functions before anything in LD_PRELOAD has started. */
#include <asm/prctl.h>
#include <cpuid.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Of leaf 7: AVX-512 and AMX. Of its subleaf 1: their later parts, and AVX10. */
#define WIDE_EBX 0xDC230000u
#define WIDE_ECX 0x00005842u
#define WIDE_EDX 0x03C0010Cu
#define LATER_EAX 0x00200020u
#define LATER_EDX 0x00080100u

static long allow_cpuid(int allowed)
{
    return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed);
}

static void answer(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the register holds an address
    const unsigned char *code = (const unsigned char *)registers[REG_RIP];
    if (info->si_code != SI_KERNEL || code[0] != 0x0F || code[1] != 0xA2) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    const unsigned leaf = (unsigned)registers[REG_RAX], subleaf = (unsigned)registers[REG_RCX];
    unsigned a, b, c, d;
    allow_cpuid(1);
    __cpuid_count(leaf, subleaf, a, b, c, d);
    allow_cpuid(0);
    if (leaf == 7 && subleaf == 0)
        b &= ~WIDE_EBX, c &= ~WIDE_ECX, d &= ~WIDE_EDX;
    if (leaf == 7 && subleaf == 1)
        a &= ~LATER_EAX, d &= ~LATER_EDX;
    registers[REG_RAX] = a;
    registers[REG_RBX] = b;
    registers[REG_RCX] = c;
    registers[REG_RDX] = d;
    registers[REG_RIP] += 2;
}

__attribute__((visibility("default"))) unsigned la_version(unsigned version)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = answer, .sa_flags = SA_SIGINFO}, NULL);
    if (allow_cpuid(0)) {
        fputs("AVX-512 cannot be hidden here, since CPUID cannot be made to fault. Use a newer "
              "kernel, or boot Linux with clearcpuid=avx512f.\n",
              stderr);
        _exit(1);
    }
    return version;
}
