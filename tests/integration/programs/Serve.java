// Runs export_model.py's model on zentf through the C interface, as TensorFlow-Java does, but with
// the JDK's own foreign functions. It prints the result, and on standard error what the run recorded.
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.Arrays;

public class Serve {
  static final Arena ARENA = Arena.global();
  static SymbolLookup library;

  static MemorySegment call(String name, Object... arguments) throws Throwable {
    MemoryLayout[] types = Arrays.stream(arguments)
        .map(a -> a instanceof Integer ? JAVA_INT : a instanceof Long ? JAVA_LONG : ADDRESS)
        .toArray(MemoryLayout[]::new);
    var function = Linker.nativeLinker()
        .downcallHandle(library.find(name).orElseThrow(), FunctionDescriptor.of(ADDRESS, types));
    return ((MemorySegment) function.invokeWithArguments(arguments)).reinterpret(1 << 20);
  }

  static void check(MemorySegment status) throws Throwable {
    String message = call("TF_Message", status).getString(0);
    if (!message.isEmpty()) throw new IllegalStateException(message);
  }

  static MemorySegment output(MemorySegment graph, String name) throws Throwable {
    MemorySegment output = ARENA.allocate(16, 8);
    output.set(ADDRESS, 0, call("TF_GraphOperationByName", graph, ARENA.allocateFrom(name)));
    return output;
  }

  public static void main(String[] arguments) throws Throwable {
    Path lib = Path.of(arguments[0]);
    library = SymbolLookup.libraryLookup(lib.resolve("libtensorflow.so.2").toString(), ARENA);
    MemorySegment status = call("TF_NewStatus"), graph = call("TF_NewGraph");
    call("TF_LoadPluggableDeviceLibrary", ARENA.allocateFrom("libamdcpu_plugin_cc.so"), status);
    check(status);
    MemorySegment tags = ARENA.allocateFrom(ADDRESS, ARENA.allocateFrom("serve"));
    MemorySegment session = call("TF_LoadSessionFromSavedModel", call("TF_NewSessionOptions"), NULL,
        ARENA.allocateFrom("model"), tags, 1, graph, NULL, status);
    check(status);

    byte[] input = Files.readAllBytes(Path.of("x.bin"));
    MemorySegment x = call("TF_AllocateTensor", 1, ARENA.allocateFrom(JAVA_LONG, 2, 8, 8, 3), 4, (long) input.length);
    call("TF_TensorData", x).copyFrom(MemorySegment.ofArray(input));
    // RunOptions with field 5, output_partition_graphs, set.
    MemorySegment options = call("TF_NewBufferFromString", ARENA.allocateFrom(JAVA_BYTE, (byte) 0x28, (byte) 1), 2L);
    MemorySegment y = ARENA.allocate(ADDRESS), metadata = call("TF_NewBuffer");
    call("TF_SessionRun", session, options, output(graph, "serving_default_x"), ARENA.allocateFrom(ADDRESS, x), 1,
        output(graph, "StatefulPartitionedCall"), y, 1, NULL, 0, metadata, status);
    check(status);
    for (float value : call("TF_TensorData", y.get(ADDRESS, 0)).asSlice(0, 40).toArray(JAVA_FLOAT)) {
      System.out.println(value);
    }
    byte[] graphs = metadata.get(ADDRESS, 0).reinterpret(metadata.get(JAVA_LONG, 8)).toArray(JAVA_BYTE);
    System.err.println(new String(graphs, StandardCharsets.ISO_8859_1).replaceAll("\\W+", " "));
  }
}
