/* vfork cannot be wrapped in C: the child returns first, and overwrites the frame that the parent
 * returns through. So the return address and the signal mask cross the system call in registers. */
#include <sys/syscall.h>

    .text
    .globl vfork, __vfork
    .type vfork, %function
    .type __vfork, %function
vfork:
__vfork:
    .cfi_startproc
#if defined(__x86_64__)
    endbr64
    sub $8, %rsp
    .cfi_adjust_cfa_offset 8
    call process_before_vfork
    add $8, %rsp
    .cfi_adjust_cfa_offset -8
    mov %rax, %rsi
    pop %rdx
    .cfi_adjust_cfa_offset -8
    .cfi_register %rip, %rdx
    mov $SYS_vfork, %eax
    syscall
    push %rdx
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rip, -8
    mov %rax, %rdi
    jmp process_after_vfork
#elif defined(__aarch64__)
    hint 34 /* bti c */
    stp x29, x30, [sp, -16]!
    .cfi_adjust_cfa_offset 16
    .cfi_offset x30, -8
    bl process_before_vfork
    ldp x29, x30, [sp], 16
    .cfi_adjust_cfa_offset -16
    .cfi_restore x30
    mov x9, x0
    mov x0, 0x4111 /* CLONE_VM | CLONE_VFORK | SIGCHLD */
    mov x1, sp
    mov x8, SYS_clone
    svc 0
    mov x1, x9
    b process_after_vfork
#else
#error "vfork needs a few lines for this architecture"
#endif
    .cfi_endproc
    .size vfork, . - vfork
    .size __vfork, . - __vfork

    .section .note.GNU-stack, "", %progbits
