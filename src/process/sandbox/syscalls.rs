//! The system calls that Landlock does not cover.

use std::{
    collections::BTreeMap,
    io,
    os::fd::{FromRawFd, OwnedFd},
};

use anyhow::Result;
use nix::{errno::Errno, libc};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// Other ways to the network, to other processes, and to what the account keeps in the kernel.
#[rustfmt::skip]
const REFUSED: &[i64] = &[
    libc::SYS_bind, libc::SYS_listen, libc::SYS_io_uring_setup, libc::SYS_bpf, libc::SYS_perf_event_open,
    libc::SYS_ptrace, libc::SYS_process_vm_readv, libc::SYS_process_vm_writev, libc::SYS_pidfd_getfd,
    libc::SYS_unshare, libc::SYS_setns, libc::SYS_open_by_handle_at, libc::SYS_inotify_add_watch, libc::SYS_fanotify_init,
    libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key, libc::SYS_setpriority, libc::SYS_ioprio_set,
    libc::SYS_shmget, libc::SYS_shmat, libc::SYS_shmctl, libc::SYS_semget, libc::SYS_semop, libc::SYS_semtimedop,
    libc::SYS_semctl, libc::SYS_msgget, libc::SYS_msgsnd, libc::SYS_msgrcv, libc::SYS_msgctl, libc::SYS_mq_open,
];

#[rustfmt::skip]
const SIGNALS: &[i64] = &[
    libc::SYS_kill, libc::SYS_tkill, libc::SYS_tgkill, libc::SYS_rt_sigqueueinfo, libc::SYS_rt_tgsigqueueinfo,
    libc::SYS_pidfd_send_signal,
];

/// These report success and do nothing, since ordinary programs make them in passing. A socket is
/// connected already, a process may not leave the group that is killed with it, and Landlock would
/// let any file's mode, owner and times be changed.
#[rustfmt::skip]
const IGNORED: &[i64] = &[
    libc::SYS_connect, libc::SYS_setsid, libc::SYS_setpgid,
    libc::SYS_fchmod, libc::SYS_fchmodat, libc::SYS_fchown, libc::SYS_fchownat, libc::SYS_utimensat,
    libc::SYS_setxattr, libc::SYS_lsetxattr, libc::SYS_fsetxattr,
    libc::SYS_removexattr, libc::SYS_lremovexattr, libc::SYS_fremovexattr,
];
#[cfg(target_arch = "x86_64")]
const IGNORED_OLD: &[i64] = &[
    libc::SYS_chmod,
    libc::SYS_chown,
    libc::SYS_lchown,
    libc::SYS_utime,
    libc::SYS_utimes,
    libc::SYS_futimesat,
];
#[cfg(not(target_arch = "x86_64"))]
const IGNORED_OLD: &[i64] = &[];

/// Calls from `fchmodat2` on are unknown to the lists above, and so are those of the x32 interface.
/// Programs fall back on older ones.
const FIRST_UNKNOWN: u32 = 452;

/// The kernel runs them all, and a refusal by any one wins.
pub struct Filters {
    lists: [BpfProgram; 2],
    /// Written out, because seccompiler has no ranges and cannot pass a call to another process.
    rest: [libc::sock_filter; 6],
    has_network: bool,
}

impl Filters {
    pub fn new(has_network: bool, are_signals_kept_in: bool) -> Result<Self> {
        use SeccompCmpOp::{MaskedEq, Ne};
        let when = |argument, test, value: i32| {
            SeccompRule::new(vec![SeccompCondition::new(
                argument,
                SeccompCmpArgLen::Dword,
                test,
                value as u64,
            )?])
        };
        let always = |calls: &[&[i64]]| -> BTreeMap<_, _> {
            calls.concat().into_iter().map(|call| (call, Vec::new())).collect()
        };
        let of_kind = |kinds: &[i32]| {
            kinds.iter().map(|kind| when(1, MaskedEq(0xf), *kind)).collect::<Result<Vec<_>, _>>()
        };

        let mut refused = always(&[REFUSED, if are_signals_kept_in { &[] } else { SIGNALS }]);
        let mut other_sockets = of_kind(&[libc::SOCK_DGRAM, libc::SOCK_RAW])?;
        // A pair of these could send to any named socket.
        refused.insert(libc::SYS_socketpair, other_sockets.clone());
        other_sockets.push(when(0, Ne, libc::AF_INET)?);
        refused.insert(libc::SYS_socket, if has_network { other_sockets } else { Vec::new() });
        for aimed in [
            libc::SYS_prlimit64,
            libc::SYS_sched_setaffinity,
            libc::SYS_sched_setscheduler,
            libc::SYS_sched_setattr,
        ] {
            refused.insert(aimed, vec![when(0, Ne, 0)?]);
        }
        let compile = |rules, error: i32| -> Result<BpfProgram> {
            let architecture = std::env::consts::ARCH.try_into()?;
            Ok(SeccompFilter::new(
                rules,
                SeccompAction::Allow,
                SeccompAction::Errno(error as u32),
                architecture,
            )?
            .try_into()?)
        };
        let lists = [compile(refused, libc::EACCES)?, compile(always(&[IGNORED, IGNORED_OLD]), 0)?];

        let step = |code: u32, k: u32, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
        let rest = [
            step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
            step(libc::BPF_JMP | libc::BPF_JGE, FIRST_UNKNOWN, 1),
            step(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
            step(libc::BPF_JMP | libc::BPF_JEQ, libc::SYS_socket as u32, 1),
            step(libc::BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0),
            step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
        ];
        Ok(Self { lists, rest, has_network })
    }

    /// With a network, returns the descriptor on which the program's requests for sockets arrive.
    pub fn apply(&self) -> io::Result<Option<OwnedFd>> {
        for list in &self.lists {
            seccompiler::apply_filter(list).map_err(|_| io::Error::last_os_error())?;
        }
        let program =
            libc::sock_fprog { len: self.rest.len() as u16, filter: self.rest.as_ptr().cast_mut() };
        let flags = if self.has_network { libc::SECCOMP_FILTER_FLAG_NEW_LISTENER } else { 0 };
        // SAFETY: the kernel only reads the program, and with that flag returns a new descriptor.
        unsafe {
            let result = Errno::result(libc::syscall(
                libc::SYS_seccomp,
                libc::SECCOMP_SET_MODE_FILTER,
                flags,
                &raw const program,
            ))?;
            Ok(self.has_network.then(|| OwnedFd::from_raw_fd(result as i32)))
        }
    }
}
