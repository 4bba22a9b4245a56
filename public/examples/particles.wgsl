// A kernel with no directives runs too: kerf makes up seeded inputs.
// To set one field and leave the rest, put "kerf:" before this:
// buffer world.width = 100
struct World { width: u32, gravity: i32 }
struct Particle { cell: vec2u, speed: i32, age: u32 }

@group(0) @binding(0) var<uniform> world: World;
@group(0) @binding(1) var<storage, read_write> particles: array<Particle>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let particle = &particles[id.x];
  particle.speed -= world.gravity;
  particle.cell.x = (particle.cell.x + 1u) % world.width;
  particle.cell.y = u32(max(i32(particle.cell.y) + particle.speed, 0));
  particle.age++;
}
