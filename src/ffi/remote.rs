//! Entry points for requests from another process.

use jlrs::data::managed::string::StringRet;

use super::reply::{Bytes, reply};
use crate::runtime::remote::{self, Ticket};

/// Replies with the host and the port in use, separated by a space.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_remote_listen(failed: &mut bool, host: Bytes<'_>) -> StringRet {
    reply(failed, || {
        let host = host.text().parse().map_err(|error| format!("{}: {error}", host.text()))?;
        let address =
            remote::listen(host).map_err(|error| format!("cannot listen on {host}: {error}"))?;
        Ok(format!("{} {}", address.ip(), address.port()))
    })
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_remote_expect(ticket: &Ticket, source: u64) {
    remote::expect(*ticket, source);
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_remote_forget(ticket: &Ticket) {
    remote::forget(ticket);
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_remote_redeem(ticket: &Ticket) {
    remote::redeem(ticket);
}
