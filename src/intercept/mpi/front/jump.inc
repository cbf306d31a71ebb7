/* jump.inc - the front's exported symbols. Each jumps through a slot (see bind.c), which leaves the
 * arguments and the return address as they are, whatever the ABI's types. */

    .section .note.GNU-stack, "", %progbits

#if defined(__x86_64__)

/* Leaves the slot's address in r11, which carries no argument. */
.macro jump_through slot
    lea \slot(%rip), %r11
    jmp *(%r11)
.endm

/* Binds the slot and goes on. The vector registers and al matter to MPI_Pcontrol alone. */
.macro bind_and_jump
    sub $184, %rsp
    .cfi_adjust_cfa_offset 184
    .set place, 128
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    mov %\register, place(%rsp)
    .set place, place + 8
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\n, 16 * \n(%rsp)
    .endr
    mov %r11, %rdi
    call mpi_bind_slot
    mov %rax, %r11
    .set place, 128
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    mov place(%rsp), %\register
    .set place, place + 8
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16 * \n(%rsp), %xmm\n
    .endr
    add $184, %rsp
    .cfi_adjust_cfa_offset -184
    jmp *%r11
.endm

#elif defined(__aarch64__)

/* Leaves the slot's address in x17, which carries no argument. The acquiring load makes the back
 * end's tables visible to a thread that did not bind the slot. */
.macro jump_through slot
    adrp x17, \slot
    add x17, x17, :lo12:\slot
    ldar x16, [x17]
    br x16
.endm

.macro each_argument_pair instruction
    \instruction x0, x1, [sp, #16]
    \instruction x2, x3, [sp, #32]
    \instruction x4, x5, [sp, #48]
    \instruction x6, x7, [sp, #64]
    \instruction q0, q1, [sp, #80]
    \instruction q2, q3, [sp, #112]
    \instruction q4, q5, [sp, #144]
    \instruction q6, q7, [sp, #176]
.endm

.macro bind_and_jump
    stp x29, x30, [sp, #-208]!
    .cfi_adjust_cfa_offset 208
    .cfi_rel_offset x29, 0
    .cfi_rel_offset x30, 8
    mov x29, sp
    each_argument_pair stp
    mov x0, x17
    bl mpi_bind_slot
    mov x16, x0
    each_argument_pair ldp
    ldp x29, x30, [sp], #208
    .cfi_adjust_cfa_offset -208
    .cfi_restore x29
    .cfi_restore x30
    br x16
.endm

#else
#error "MPI interception supports x86-64 and AArch64"
#endif

.macro hidden_label name
    .globl \name
    .hidden \name
\name:
.endm

.macro entry_point name
    .section .rodata
.Lname_\name:
    .asciz "\name"
    .data
.Lslot_\name:
    .quad mpi_unbound, .Lname_\name
    .text
    .balign 16
    .globl \name
    .type \name, %function
\name:
    .cfi_startproc
    jump_through .Lslot_\name
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
    .type mpi_unbound, %function
    hidden_label mpi_unbound
    .cfi_startproc
    bind_and_jump
    .cfi_endproc
    .size mpi_unbound, . - mpi_unbound
