from tests.compiler.emit.cpp.harness import statements


def test_stack_values_and_memrefs(run):
    source = """
    func.func @f(%m: memref<4x8xi32>, %i: index) -> i32 {
      %part = memref.subview %m[%i, 2] [1, 4] [1, 1]
        : memref<4x8xi32> to memref<1x4xi32, strided<[8, 1], offset: ?>>
      %p = pto.castptr %part : memref<1x4xi32, strided<[8, 1], offset: ?>> -> !pto.ptr<i32>
      %x = pto.load_scalar %p[%i] : !pto.ptr<i32> -> i32
      %s = pto.declare_struct -> !pto.struct<f32, !pto.struct<i8, i32>>
      pto.struct_set %s[1, 1], %x : !pto.struct<f32, !pto.struct<i8, i32>>, i32
      %y = pto.struct_get %s[1, 1] : !pto.struct<f32, !pto.struct<i8, i32>> -> i32
      return %y : i32
    }
    """
    statements = 'int m[32]; for (int i = 0; i < 32; i++) m[i] = i; printf("%d", f(m, 3));'
    assert run(source, statements) == ["29"]


def test_a_reinterpretation_counts_from_the_start_of_the_buffer():
    strided = "memref<?x?xf32, strided<[?, ?], offset: ?>>"
    source = f"""
        %a = memref.reinterpret_cast %m to offset: [%i], sizes: [%n, %n], strides: [%n, %i]
          : {{m}} to {strided}
        %b = memref.subview %a[2, 0] [%n, %n] [1, 1] : {strided} to {strided}
        %c = memref.cast %b : {strided} to {strided}
        %d = memref.reinterpret_cast %c to offset: [%n], sizes: [%n, %n], strides: [%n, %i]
          : {strided} to {strided}
    """
    found = statements(source, m="memref<?xf32>", i="index", n="index")
    assert [line.removeprefix("__gm__ float* ") for line in found] == [
        "a = m + i;",
        "b = a + 2 * n;",
        "c = b;",
        "d = m + n;",
    ]
