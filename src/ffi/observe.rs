//! Entry points for looking at the pipeline, called by the Julia package.

use jlrs::data::managed::string::StringRet;

use super::reply::{Bytes, reply};
use crate::pipeline::observe::{self, Diff, Profile, Reach, Remarks, Table};

/// A unit separator ends each field, and a record separator each row.
fn encoded(table: Table) -> String {
    let field = |text: String| text.replace(['\x1e', '\x1f'], " ") + "\x1f";
    table.into_iter().map(|row| row.into_iter().map(field).collect::<String>() + "\x1e").collect()
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_outline(failed: &mut bool, level: u8, image: bool) -> StringRet {
    reply(failed, || observe::outline(level, image).map(encoded))
}

/// This and the next two reply with the number of a session.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_open_profile(failed: &mut bool) -> StringRet {
    reply(failed, || Ok(observe::open(Profile::default(), Reach::Everything).to_string()))
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_open_diff(
    failed: &mut bool,
    method: Bytes<'_>,
    pass: Bytes<'_>,
    raw: bool,
) -> StringRet {
    reply(failed, || Ok(observe::open(Diff::new(&pass.text(), raw)?, only(method)).to_string()))
}

/// An empty name stands for every pass.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_open_remarks(
    failed: &mut bool,
    method: Bytes<'_>,
    pass: Bytes<'_>,
) -> StringRet {
    reply(failed, || {
        let remarks = Remarks::new(Some(&*pass.text()).filter(|name| !name.is_empty()))?;
        Ok(observe::open(remarks, only(method)).to_string())
    })
}

fn only(method: Bytes<'_>) -> Reach {
    Reach::ModulesNamed((*method.text()).into())
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_close_session(failed: &mut bool, session: u64) -> StringRet {
    reply(failed, || Ok(encoded(observe::close(session))))
}
