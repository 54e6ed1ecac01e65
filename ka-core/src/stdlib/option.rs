//! `Option`, `Result` and the `?` operator.

use ka_macros::twins;
use std::convert::Infallible;

/// What `?` works on. The macros write `x?` as a `match` on `branch`.
#[twins]
#[diagnostic::on_unimplemented(message = "a kernel can use `?` on an `Option` or a `Result`, not on `{Self}`")]
pub trait Try: Sized {
    /// The value of `x?`.
    type Output;
    /// What is returned early.
    type Residual;

    fn branch(self) -> Result<Self::Output, Self::Residual>;

    fn from_output(output: Self::Output) -> Self;
}

/// What a function that uses `?` returns.
#[twins]
pub trait FromResidual<Residual>: Sized {
    fn from_residual(residual: Residual) -> Self;
}

#[twins]
impl<T> Try for Option<T> {
    type Output = T;
    type Residual = Option<Infallible>;

    fn branch(self) -> Result<T, Option<Infallible>> {
        self.ok_or(None)
    }

    fn from_output(output: T) -> Self {
        Some(output)
    }
}

#[twins]
impl<T> FromResidual<Option<Infallible>> for Option<T> {
    fn from_residual(_: Option<Infallible>) -> Self {
        None
    }
}

#[twins]
impl<T, E> Try for Result<T, E> {
    type Output = T;
    type Residual = (E,);

    fn branch(self) -> Result<T, (E,)> {
        self.map_err(|error| (error,))
    }

    fn from_output(output: T) -> Self {
        Ok(output)
    }
}

#[twins]
impl<T, E, F: From<E>> FromResidual<(E,)> for Result<T, F> {
    fn from_residual((error,): (E,)) -> Self {
        Err(F::from(error))
    }
}

#[twins(OptionTwins)]
impl<T> Option<T> {
    fn is_some(&self) -> bool {
        matches!(self, Some(_))
    }

    fn is_none(&self) -> bool {
        matches!(self, None)
    }

    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, test)
    }

    fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(true, test)
    }

    fn unwrap(self) -> T {
        self.expect("called `Option::unwrap()` on a `None` value")
    }

    fn expect(self, message: &str) -> T {
        assert!(self.is_some(), "{message}");
        self.unwrap_unchecked()
    }

    fn unwrap_unchecked(self) -> T {
        builtin!(|cx, [option]| cx.field(&cx.fixed(option), 1).and_then(|value| cx.load(&value)))
    }

    fn unwrap_or(self, default: T) -> T {
        self.map_or(default, |value| value)
    }

    fn unwrap_or_else<F: FnOnce() -> T>(self, default: F) -> T {
        self.map_or_else(default, |value| value)
    }

    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.unwrap_or_else(|| T::default())
    }

    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Option<U> {
        self.map_or(None, |value| Some(f(value)))
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        self.map_or_else(|| default, f)
    }

    fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        match self {
            Some(value) => f(value),
            None => default(),
        }
    }

    fn ok_or<E>(self, error: E) -> Result<T, E> {
        self.map_or(Err(error), Ok)
    }

    fn ok_or_else<E, F: FnOnce() -> E>(self, error: F) -> Result<T, E> {
        self.map_or_else(|| Err(error()), Ok)
    }

    fn and<U>(self, other: Option<U>) -> Option<U> {
        self.and_then(|_| other)
    }

    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, f: F) -> Option<U> {
        self.map_or(None, f)
    }

    fn filter<P: FnOnce(&T) -> bool>(self, test: P) -> Option<T> {
        self.and_then(|value| test(&value).then_some(value))
    }

    fn or(self, other: Option<T>) -> Option<T> {
        self.map_or(other, Some)
    }

    fn or_else<F: FnOnce() -> Option<T>>(self, other: F) -> Option<T> {
        self.map_or_else(other, Some)
    }

    fn xor(self, other: Option<T>) -> Option<T> {
        if self.is_some() && other.is_some() { None } else { self.or(other) }
    }

    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        Some((self?, other?))
    }

    fn as_ref(&self) -> Option<&T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    fn as_mut(&mut self) -> Option<&mut T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    fn take(&mut self) -> Option<T> {
        std::mem::replace(self, None)
    }

    fn replace(&mut self, value: T) -> Option<T> {
        std::mem::replace(self, Some(value))
    }

    fn get_or_insert(&mut self, value: T) -> &mut T {
        self.get_or_insert_with(|| value)
    }

    fn get_or_insert_with<F: FnOnce() -> T>(&mut self, value: F) -> &mut T {
        if self.is_none() {
            *self = Some(value());
        }
        self.as_mut().unwrap_unchecked()
    }

    fn flatten<U>(self) -> Option<U>
    where
        T: IsOption<Value = U>,
    {
        self.and_then(|inner| super::primitives::retype(inner))
    }
}

/// Lets `flatten` name what is in the inner `Option`.
pub trait IsOption {
    /// What it may hold.
    type Value;
}

impl<T> IsOption for Option<T> {
    type Value = T;
}

#[twins(OptionRefTwins)]
impl<T, R: std::ops::Deref<Target = T>> Option<R> {
    fn copied(self) -> Option<T> {
        self.map(|value| *value)
    }

    fn cloned(self) -> Option<T> {
        self.map(|value| *value)
    }
}

#[twins(ResultTwins)]
impl<T, E> Result<T, E> {
    fn is_ok(&self) -> bool {
        matches!(self, Ok(_))
    }

    fn is_err(&self) -> bool {
        matches!(self, Err(_))
    }

    fn is_ok_and<F: FnOnce(T) -> bool>(self, test: F) -> bool {
        self.map_or(false, test)
    }

    fn ok(self) -> Option<T> {
        self.map_or(None, Some)
    }

    fn err(self) -> Option<E> {
        self.map_or_else(Some, |_| None)
    }

    fn unwrap(self) -> T {
        self.expect("called `Result::unwrap()` on an `Err` value")
    }

    fn expect(self, message: &str) -> T {
        match self {
            Err(error) => panic!("{message}: {error:?}"),
            Ok(value) => value,
        }
    }

    fn unwrap_err(self) -> E {
        match self {
            Ok(value) => panic!("called `Result::unwrap_err()` on an `Ok` value: {value:?}"),
            Err(error) => error,
        }
    }

    fn unwrap_or(self, default: T) -> T {
        self.map_or(default, |value| value)
    }

    fn unwrap_or_else<F: FnOnce(E) -> T>(self, default: F) -> T {
        self.map_or_else(default, |value| value)
    }

    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.unwrap_or_else(|_| T::default())
    }

    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Result<U, E> {
        self.map_or_else(Err, |value| Ok(f(value)))
    }

    fn map_err<U, F: FnOnce(E) -> U>(self, f: F) -> Result<T, U> {
        self.map_or_else(|error| Err(f(error)), Ok)
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        self.map_or_else(|_| default, f)
    }

    fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        match self {
            Ok(value) => f(value),
            Err(error) => default(error),
        }
    }

    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, f: F) -> Result<U, E> {
        self.map_or_else(Err, f)
    }

    fn or_else<U, F: FnOnce(E) -> Result<T, U>>(self, f: F) -> Result<T, U> {
        self.map_or_else(f, Ok)
    }
}
