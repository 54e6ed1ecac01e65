//! `Option`, `ControlFlow` and the `?` operator.

use super::primitives::{Is, retype};
use ka_macros::twins;
use std::convert::Infallible;
use std::ops::ControlFlow;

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

#[twins]
impl<B, C> Try for ControlFlow<B, C> {
    type Output = C;
    type Residual = [B; 1];

    fn branch(self) -> Result<C, [B; 1]> {
        match self {
            ControlFlow::Continue(output) => Ok(output),
            ControlFlow::Break(value) => Err([value]),
        }
    }

    fn from_output(output: C) -> Self {
        ControlFlow::Continue(output)
    }
}

#[twins]
impl<B, C> FromResidual<[B; 1]> for ControlFlow<B, C> {
    fn from_residual([value]: [B; 1]) -> Self {
        ControlFlow::Break(value)
    }
}

#[twins(ControlFlowTwins)]
impl<B, C> ControlFlow<B, C> {
    fn is_break(&self) -> bool {
        matches!(self, ControlFlow::Break(_))
    }

    fn is_continue(&self) -> bool {
        !self.is_break()
    }

    fn break_value(self) -> Option<B> {
        if let ControlFlow::Break(value) = self { Some(value) } else { None }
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

    fn insert(&mut self, value: T) -> &mut T {
        *self = Some(value);
        self.as_mut().unwrap_unchecked()
    }

    fn take_if<P: FnOnce(&mut T) -> bool>(&mut self, test: P) -> Option<T> {
        if self.as_mut().is_some_and(test) { self.take() } else { None }
    }

    fn inspect<F: FnOnce(&T)>(self, f: F) -> Self {
        self.as_ref().map(f);
        self
    }

    fn iter(&self) -> std::option::Iter<'_, T> {
        self.into_iter()
    }

    fn transpose<U, E>(self) -> Result<Option<U>, E>
    where
        T: Is<Result<U, E>>,
    {
        self.map_or(Ok(None), |inner| retype::<Result<U, E>>(inner).map(Some))
    }

    fn unzip<A, B>(self) -> (Option<A>, Option<B>)
    where
        T: Is<(A, B)>,
    {
        retype::<Option<(A, B)>>(self).map_or((None, None), |(a, b)| (Some(a), Some(b)))
    }

    fn flatten<U>(self) -> Option<U>
    where
        T: Is<Option<U>>,
    {
        self.and_then(|inner| retype(inner))
    }
}

#[twins(OptionRefTwins)]
impl<T, R: std::ops::Deref<Target = T>> Option<R> {
    fn copied(self) -> Option<T> {
        self.map(|value| *value)
    }

    fn cloned(self) -> Option<T> {
        self.map(|value| super::clone::cloned(&*value))
    }
}
