//! A ray tracer, and shortest paths.

#[ka::device]
mod tracer {
    use std::ops::{Add, Mul, Sub};

    #[derive(Clone, Copy, Debug)]
    pub struct Vec3(pub f32, pub f32, pub f32);

    impl Add for Vec3 {
        type Output = Vec3;
        fn add(self, o: Vec3) -> Vec3 {
            Vec3(self.0 + o.0, self.1 + o.1, self.2 + o.2)
        }
    }

    impl Sub for Vec3 {
        type Output = Vec3;
        fn sub(self, o: Vec3) -> Vec3 {
            self + o * -1.0
        }
    }

    impl Mul<f32> for Vec3 {
        type Output = Vec3;
        fn mul(self, s: f32) -> Vec3 {
            Vec3(self.0 * s, self.1 * s, self.2 * s)
        }
    }

    impl std::fmt::Display for Vec3 {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            write!(f, "({}, {}, {})", self.0, self.1, self.2)
        }
    }

    impl Vec3 {
        fn dot(self, o: Vec3) -> f32 {
            self.0 * o.0 + self.1 * o.1 + self.2 * o.2
        }

        pub fn unit(self) -> Vec3 {
            self * self.dot(self).sqrt().recip()
        }
    }

    enum Material {
        Matte(Vec3),
        Mirror { loss: f32 },
        Light,
    }

    struct Sphere {
        centre: Vec3,
        radius: f32,
        material: Material,
    }

    pub struct Ray {
        pub origin: Vec3,
        pub direction: Vec3,
    }

    struct Hit<'a> {
        distance: f32,
        normal: Vec3,
        material: &'a Material,
    }

    #[ka::device(slices)]
    trait Hittable {
        fn hit(&self, ray: &Ray) -> Option<Hit<'_>>;
    }

    impl Hittable for Sphere {
        fn hit(&self, &Ray { origin, direction }: &Ray) -> Option<Hit<'_>> {
            let offset = origin - self.centre;
            let b = offset.dot(direction);
            let discriminant = b.powi(2) - offset.dot(offset) + self.radius.powi(2);
            let distance = -b - (discriminant >= 0.0).then(|| discriminant.sqrt())?;
            let normal = (offset + direction * distance).unit();
            (1e-3..100.0).contains(&distance).then_some(Hit { distance, normal, material: &self.material })
        }
    }

    impl<T: Hittable> Hittable for [T] {
        fn hit(&self, ray: &Ray) -> Option<Hit<'_>> {
            self.iter().filter_map(|shape| shape.hit(ray)).min_by(|a, b| a.distance.partial_cmp(&b.distance).unwrap())
        }
    }

    static SCENE: [Sphere; 3] = [
        Sphere { centre: Vec3(-1.0, 0.0, 4.0), radius: 1.1, material: Material::Matte(Vec3(0.9, 0.2, 0.1)) },
        Sphere { centre: Vec3(1.3, 0.0, 4.0), radius: 1.1, material: Material::Mirror { loss: 0.2 } },
        Sphere { centre: Vec3(0.0, 3.0, 3.0), radius: 1.5, material: Material::Light },
    ];

    pub fn trace(mut ray: Ray) -> Vec3 {
        let mut strength = 1.0;
        for _bounce in 0..4 {
            let Some(Hit { distance, normal, material }) = SCENE.hit(&ray) else { break };
            match material {
                Material::Light => return Vec3(1.0, 1.0, 1.0) * strength,
                Material::Matte(colour) => return *colour * (normal.1.max(0.1) * strength),
                Material::Mirror { loss } => {
                    strength *= 1.0 - loss;
                    ray.origin = ray.origin + ray.direction * distance;
                    ray.direction = ray.direction - normal * (2.0 * ray.direction.dot(normal));
                }
            }
        }
        Vec3(0.1, 0.1, 0.3) * strength
    }
}

#[ka::device]
fn pixel(n: u32) -> [f32; 3] {
    use tracer::{Ray, Vec3, trace};
    let direction = Vec3((n % 12) as f32 / 8.0 - 0.7, (n / 12) as f32 / 8.0 - 0.4, 1.0).unit();
    let Vec3(r, g, b) = trace(Ray { origin: Vec3(0.0, 0.0, 0.0), direction });
    [r, g, b]
}
same_as_host!(a_ray_tracer: pixel(u32) -> [f32; 3], 0..144);

#[ka::device]
mod paths {
    use std::cmp::Reverse;

    struct Heap<T, const N: usize> {
        items: [Option<T>; N],
        len: usize,
    }

    impl<T: Ord + Copy, const N: usize> Heap<T, N> {
        fn push(&mut self, item: T) {
            let mut at = self.len;
            (self.items[at], self.len) = (Some(item), at + 1);
            while at > 0 && self.items[(at - 1) / 2] < self.items[at] {
                self.items.swap(at, (at - 1) / 2);
                at = (at - 1) / 2;
            }
        }

        fn pop(&mut self) -> Option<T> {
            self.len = self.len.checked_sub(1)?;
            self.items.swap(0, self.len);
            let (top, mut at) = (self.items[self.len].take(), 0);
            while let Some(child) = (2 * at + 1..self.len).take(2).max_by_key(|&child| self.items[child]) {
                if self.items[at] >= self.items[child] {
                    break;
                }
                self.items.swap(at, child);
                at = child;
            }
            top
        }
    }

    pub fn distances(start: usize) -> [u32; 6] {
        const EDGES: [&[(usize, u32)]; 6] =
            [&[(1, 7), (2, 9), (5, 14)], &[(2, 10), (3, 15)], &[(3, 11), (5, 2)], &[(4, 6)], &[], &[(4, 9), (0, 1)]];
        let mut best = [u32::MAX; 6];
        let mut heap = Heap { items: [None; 12], len: 0 };
        heap.push(Reverse((0, start)));
        while let Some(Reverse((distance, node))) = heap.pop() {
            if distance < best[node] {
                best[node] = distance;
                for &(next, length) in EDGES[node] {
                    heap.push(Reverse((distance + length, next)));
                }
            }
        }
        best
    }
}
use paths::distances;
same_as_host!(dijkstra_with_a_binary_heap: distances(usize) -> [u32; 6], 0..6);
