/* ppd's error codes. They travel on the wire, so their numbers never change. */
#ifndef PPERROR_H
#define PPERROR_H

#define PP_ERRORS(X)                                                                  \
    X(PP_EINVAL, -1, "invalid")       /* a wrong argument */                          \
    X(PP_ECOMPILE, -2, "compile")     /* a wrong program; the message has a caret */  \
    X(PP_EFAULT, -3, "fault")         /* a bad index, division by zero, assertion */  \
    X(PP_ENOMEM, -4, "memory")        /* out of host or GPU memory */                 \
    X(PP_ELIMIT, -5, "limit")         /* past a stated limit */                       \
    X(PP_ENOENT, -6, "missing")       /* no such array, job, entry or name */         \
    X(PP_EACCES, -7, "access")        /* it is another user's, or read-only */        \
    X(PP_EBUSY, -8, "busy")           /* the array is mapped, or the name is taken */ \
    X(PP_ECANCELED, -9, "canceled")   /* the job was cancelled */                     \
    X(PP_EDEADLINE, -10, "deadline")  /* the job ran out of time */                   \
    X(PP_EPENDING, -11, "pending")    /* the job has not finished yet */              \
    X(PP_EDEVICE, -12, "device")      /* no such device, or it failed */              \
    X(PP_ECONNECT, -13, "connection") /* no daemon, or it went away */                \
    X(PP_EPROTO, -14, "protocol")     /* a malformed frame or message */              \
    X(PP_ESYSTEM, -15, "system")      /* a system call or the C compiler failed */

#define PP_ERROR_CODE(code, number, name) code = (number),
enum { PP_ERRORS(PP_ERROR_CODE) };
#undef PP_ERROR_CODE

#endif
