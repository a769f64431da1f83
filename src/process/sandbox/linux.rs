//! Sets a sandbox up in Krawl, and enters it in the child.

use std::{io, ptr, sync::OnceLock};

use anyhow::Result;
use landlock::{
    ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus,
    Scope, path_beneath_rules,
};
use nix::{
    libc,
    sys::{prctl, signal::Signal},
};
use tokio::process::Command;

use super::{SYSTEM, Sandbox, sockets, syscalls::Filters};

const RULES: ABI = ABI::V6;
/// From this version on, Landlock keeps a program from emptying a file that it can only read.
const LEAST_VERSION: i64 = 3;
/// From this one on, it keeps its signals in.
const SIGNALS_VERSION: i64 = 6;

fn landlock_version() -> i64 {
    static VERSION: OnceLock<i64> = OnceLock::new();
    // SAFETY: with no ruleset and this flag, the call only reports a version.
    *VERSION.get_or_init(|| unsafe {
        libc::syscall(libc::SYS_landlock_create_ruleset, ptr::null::<u8>(), 0, 1)
    })
}

pub fn obstacle() -> Option<&'static str> {
    (landlock_version() < LEAST_VERSION)
        .then_some("it needs Linux 6.2 or later, with Landlock switched on")
}

pub fn enclose(sandbox: &Sandbox, command: &mut Command) -> Result<()> {
    let ruleset = Ruleset::default()
        .handle_access(AccessFs::from_all(RULES))?
        .handle_access(AccessNet::from_all(RULES))?
        .scope(Scope::from_all(RULES))?
        .create()?
        .add_rules(path_beneath_rules(SYSTEM.split(' '), AccessFs::from_read(RULES)))?
        .add_rules(path_beneath_rules(&sandbox.read, AccessFs::from_read(RULES)))?
        .add_rules(path_beneath_rules(["/dev/null"], AccessFs::from_all(RULES)))?
        .add_rules(path_beneath_rules(&sandbox.write, AccessFs::from_all(RULES)))?;
    let filters = Filters::new(sandbox.way_out.is_some(), landlock_version() >= SIGNALS_VERSION)?;
    let supplier = sandbox.way_out.map(sockets::Supplier::start).transpose()?;
    let enter = move || {
        // It is the starting thread's end that counts, so Krawl must not use `block_in_place`, which retires one.
        prctl::set_pdeathsig(Signal::SIGKILL)?;
        drop_privileges()?;
        let entered =
            ruleset.try_clone()?.restrict_self().map_err(|_| io::Error::last_os_error())?;
        if entered.ruleset == RulesetStatus::NotEnforced {
            return Err(io::ErrorKind::Unsupported.into());
        }
        match (filters.apply()?, &supplier) {
            (Some(requests), Some(supplier)) => supplier.hand_over(requests),
            _ => Ok(()),
        }
    };
    // SAFETY: it makes system calls and one small allocation, which the C library allows after a fork.
    unsafe { command.pre_exec(enter) };
    Ok(())
}

/// Root keeps only its way past files' owners, since Landlock decides which files there are.
fn drop_privileges() -> io::Result<()> {
    const DAC_OVERRIDE: u32 = 1 << 1;
    let mut header: [u32; 2] = [0x2008_0522, 0];
    // Effective, permitted and inheritable, for the lower and then the upper capabilities.
    let mut held = [0_u32; 6];
    // SAFETY: both arrays have the layout that this version of the calls reads and writes.
    let result = unsafe {
        libc::syscall(libc::SYS_capget, header.as_mut_ptr(), held.as_mut_ptr());
        let kept = [held[0] & DAC_OVERRIDE, held[1] & DAC_OVERRIDE, 0, 0, 0, 0];
        libc::syscall(libc::SYS_capset, header.as_mut_ptr(), kept.as_ptr())
    };
    Ok(nix::errno::Errno::result(result).map(drop)?)
}
