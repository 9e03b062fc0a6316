package pydoop_jobs;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.security.PrivilegedAction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.Progressable;
import org.apache.hadoop.util.Shell;

/** Reads the ranges that a map task's Python asks for into memory that the two share. See ring.py. */
final class Ring extends Thread implements Closeable {
  private static final String MEMORY = "pydoop-jobs.ring";
  private static final String REQUESTS = "pydoop-jobs.requests";
  private static final String REPLIES = "pydoop-jobs.replies";

  final RangeReader reader;
  // From Java 24 a thread does not inherit it, and would read as the node manager's account.
  private final UserGroupInformation user = UserGroupInformation.getCurrentUser();
  private final Configuration conf;
  private final Progressable progress;
  private final RandomAccessFile requests;
  private final RandomAccessFile replies;

  Ring(Configuration conf, Progressable progress) throws IOException {
    this.reader = new RangeReader(conf);
    this.conf = conf;
    this.progress = progress;
    Shell.execCommand("mkfifo", "-m", "600", REQUESTS, REPLIES);
    // Opened both ways, a pipe does not wait for its other end.
    requests = new RandomAccessFile(REQUESTS, "rw");
    replies = new RandomAccessFile(REPLIES, "rw");
    setDaemon(true);
  }

  @Override
  public void run() {
    user.doAs((PrivilegedAction<Void>) this::serve);
  }

  private Void serve() {
    // Closing the replies, however this ends, keeps Python from waiting for ever.
    try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(replies.getFD())));
        DataInputStream in = new DataInputStream(new BufferedInputStream(new FileInputStream(requests.getFD())));
        RangeReader closed = reader) {
      ByteBuffer memory = null;
      for (byte[][] request = Wire.receive(in); request.length > 0; request = Wire.receive(in)) {
        String path = Wire.text(request[1]);
        try {
          if (Wire.text(request[0]).equals("is as listed")) {
            Wire.send(out, "done", Listing.isAsListed(conf, new Path(path), Wire.text(request[2])));
          } else {
            memory = memory == null ? mapMemory() : memory;
            int start = (int) Wire.number(request[3]);
            ((Buffer) memory).limit(start + (int) Wire.number(request[4])).position(start);
            reader.read(path, Wire.number(request[2]), memory);
            Wire.send(out, "done", memory.position() - start);
          }
        } catch (IOException | RuntimeException e) {
          Wire.sendError(out, e);
        }
        out.flush();
        progress.progress();
      }
    } catch (IOException e) {
      e.printStackTrace();
    }
    return null;
  }

  private static ByteBuffer mapMemory() throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(MEMORY, "rw")) {
      return file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, file.length());
    }
  }

  @Override
  public void close() throws IOException {
    if (isAlive()) {
      requests.write(new byte[4]); // an empty request ends the thread
    }
    for (String name : new String[] {MEMORY, REQUESTS, REPLIES}) {
      new File(name).delete();
    }
  }
}
