package pydoop_jobs;

import java.io.DataOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;

/** The client's file operations, whose meaning storage.py gives. */
final class Storage {
  final List<Path> temporary = new ArrayList<>();
  private final Configuration conf;
  private final RangeReader reader;
  private final Listing listing;
  private OutputStream writing;
  private Moves moves;

  Storage(Configuration conf, DataOutputStream out) {
    this.conf = conf;
    reader = new RangeReader(conf);
    listing = new Listing(conf, out);
  }

  void carryOut(String name, byte[][] arguments, List<Object> reply) throws Exception {
    switch (name) {
      case "append":
        writing.write(arguments[0]);
        break;
      case "close":
        writing.close();
        break;
      case "start moving":
        moves = new Moves(conf, Arrays.stream(arguments).map(Storage::path).toArray(Path[]::new));
        break;
      case "await moves": // in short steps, as an object store may copy for hours
        reply.add(moves.state());
        break;
      default:
        Path path = path(arguments[0]);
        onFile(name, path.getFileSystem(conf), path, arguments, reply);
    }
  }

  private void onFile(String name, FileSystem fs, Path path, byte[][] arguments, List<Object> reply) throws Exception {
    switch (name) {
      case "qualify":
        reply.add(fs.makeQualified(path));
        break;
      case "status":
        try {
          listing.sendStatus(path);
        } catch (FileNotFoundException absent) {
          // no entry
        }
        break;
      case "list":
        listing.sendEntries(path);
        break;
      case "read":
        if (Wire.number(arguments[1]) == 0) { // another file may have taken the name of the one that is open
          reader.close();
        }
        ByteBuffer buffer = ByteBuffer.allocate((int) Wire.number(arguments[2]));
        reader.read(path.toString(), Wire.number(arguments[1]), buffer);
        reply.add(Arrays.copyOf(buffer.array(), buffer.position()));
        break;
      case "create":
        writing = fs.create(path);
        break;
      case "make folder":
        require(fs.mkdirs(path), "create " + path);
        break;
      case "make private folder":
        makePrivateFolder(fs, path);
        break;
      case "make temporary folder":
        makePrivateFolder(fs, path);
        temporary.add(path);
        break;
      case "remove":
        fs.delete(path, true);
        temporary.remove(path);
        break;
      case "rename":
        rename(fs, path, path(arguments[1]));
        break;
      case "renames at once":
        reply.add(Listing.real(conf, path).getFileSystem(conf) instanceof DistributedFileSystem);
        break;
      case "is plain hdfs":
        FileSystem real = Listing.real(conf, path).getFileSystem(conf);
        reply.add(real instanceof DistributedFileSystem && !real.getServerDefaults(path).getEncryptDataTransfer());
        break;
      case "replace": // one request, so that it finishes even if Python is killed
        replace(fs, path, path(arguments[1]), path(arguments[2]));
        break;
      case "copy access":
      case "stand in":
        Path source = Listing.real(conf, path);
        Path target = Listing.real(conf, path(arguments[1]));
        if (name.equals("copy access")) {
          Access.copy(source.getFileSystem(conf), source, target);
        } else {
          reply.add(Access.standIn((DistributedFileSystem) source.getFileSystem(conf), source, target));
        }
        break;
      default:
        throw new IllegalArgumentException("unknown request " + name);
    }
  }

  private static void makePrivateFolder(FileSystem fs, Path path) throws IOException {
    if (!fs.exists(path.getParent())) { // or it would be private too
      require(fs.mkdirs(path.getParent()), "create " + path.getParent());
    }
    require(fs.mkdirs(path, new FsPermission((short) 0700)), "create " + path);
  }

  private static void replace(FileSystem fs, Path source, Path target, Path aside) throws IOException {
    rename(fs, target, aside);
    try {
      rename(fs, source, target);
    } catch (IOException e) {
      rename(fs, aside, target);
      throw e;
    }
  }

  /** Onto a folder that has just appeared, Hadoop's rename moves the source inside it. */
  private static void rename(FileSystem fs, Path source, Path target) throws IOException {
    boolean holdsItsOwnName = fs.getFileStatus(source).isDirectory() && fs.exists(Listing.child(source, source));
    require(fs.rename(source, target), "rename " + source + " to " + target);
    Path inside = Listing.child(target, source);
    if (!holdsItsOwnName && fs.getFileStatus(target).isDirectory() && fs.exists(inside)) {
      fs.rename(inside, source);
      throw new IOException(target + " was created by something else while the job ran, and is left as it is");
    }
  }

  static void require(boolean done, String action) throws IOException {
    if (!done) {
      throw new IOException("cannot " + action);
    }
  }

  private static Path path(byte[] field) {
    return new Path(Wire.text(field));
  }
}
