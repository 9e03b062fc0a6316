package pydoop_jobs;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocatedFileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Cluster;
import org.apache.hadoop.mapreduce.JobSubmissionFiles;
import org.apache.hadoop.mapreduce.security.TokenCache;
import org.apache.hadoop.util.VersionInfo;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * The one JVM on the client, which carries out the requests of client.py. When Python goes away, for whatever
 * reason, it kills the job and removes the temporary folders.
 */
public final class Client {
  private final JobConf conf = new JobConf(new YarnConfiguration());
  private final RangeReader reader = new RangeReader(conf);
  private final List<Path> temporary = new ArrayList<>();
  private final DataOutputStream out;
  private FutureTask<YarnClient> yarn;
  private FutureTask<List<NodeReport>> nodes;
  private OutputStream writing;
  private Submission submission;

  private Client(DataOutputStream out) {
    this.out = out;
  }

  /** The arguments name the pipes for requests and replies, since wrapper scripts may print on stdout. */
  public static void main(String[] pipes) throws Exception {
    DataInputStream in = new DataInputStream(new BufferedInputStream(new FileInputStream(pipes[0]), 1 << 16));
    Client client = new Client(new DataOutputStream(new BufferedOutputStream(new FileOutputStream(pipes[1]), 1 << 16)));
    try {
      while (true) {
        byte[][] request = Wire.receive(in);
        try {
          List<Object> reply = new ArrayList<>(Arrays.asList("done"));
          client.carryOut(Wire.text(request[0]), Arrays.copyOfRange(request, 1, request.length), reply);
          Wire.send(client.out, reply.toArray());
        } catch (Exception e) {
          Wire.sendError(client.out, e instanceof ExecutionException ? e.getCause() : e);
        }
        client.out.flush();
      }
    } catch (IOException pythonIsGone) {
      client.clearUp();
    } catch (Throwable e) {
      e.printStackTrace();
    } finally {
      Runtime.getRuntime().halt(0); // the shutdown hooks would only cost time
    }
  }

  private void carryOut(String name, byte[][] arguments, List<Object> reply) throws Exception {
    switch (name) {
      case "configure":
        configure(conf, arguments);
        startYarnClient();
        reply.addAll(Arrays.asList(VersionInfo.getVersion(), System.getProperty("java.version")));
        reply.add(FileSystem.get(conf).getWorkingDirectory());
        break;
      case "settings":
        for (byte[] key : arguments) {
          reply.add(conf.get(Wire.text(key), ""));
        }
        break;
      case "nodes":
        for (NodeReport node : nodes.get()) {
          reply.add(node.getCapability().getMemorySize() + " " + node.getCapability().getVirtualCores());
        }
        break;
      case "staging": // Hadoop makes sure that it is the user's own, and closed to others
        reply.add(FileSystem.get(conf).makeQualified(JobSubmissionFiles.getStagingDir(new Cluster(conf), conf)));
        break;
      case "split":
        Splits.Split split = new Splits.Split();
        split.pieces = arguments[0];
        split.length = Wire.number(arguments[1]);
        split.hosts = Arrays.stream(arguments).skip(2).map(Wire::text).toArray(String[]::new);
        Splits.PLANNED.add(split);
        break;
      case "submit":
        reply.add(submit(arguments));
        break;
      case "poll":
        ApplicationReport report = submission.report();
        reply.addAll(Arrays.asList(report.getYarnApplicationState(), report.getFinalApplicationStatus()));
        reply.addAll(Arrays.asList(report.getProgress(), report.getTrackingUrl(), report.getDiagnostics()));
        break;
      case "counters":
        reply.addAll(submission.counters());
        break;
      case "diagnostics":
        reply.addAll(submission.diagnostics());
        break;
      case "append":
        writing.write(arguments[0]);
        break;
      case "close":
        writing.close();
        break;
      default:
        Path path = new Path(Wire.text(arguments[0]));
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
          FileStatus status = fs.getFileStatus(path);
          sendEntry(status, status.isFile() ? fs.getFileBlockLocations(status, 0, status.getLen()) : null);
        } catch (FileNotFoundException absent) {
          // no entry
        }
        break;
      case "list":
        for (RemoteIterator<LocatedFileStatus> entries = fs.listLocatedStatus(path); entries.hasNext(); ) {
          LocatedFileStatus status = entries.next();
          sendEntry(status, status.getBlockLocations());
        }
        break;
      case "read":
        ByteBuffer buffer = ByteBuffer.allocate((int) Wire.number(arguments[2]));
        reader.read(path.toString(), Wire.number(arguments[1]), buffer);
        reply.add(Arrays.copyOf(buffer.array(), buffer.position()));
        break;
      case "create":
        writing = fs.create(path);
        break;
      case "make temporary folder":
      case "make folder":
        require(fs.mkdirs(path), "create " + path);
        if (name.contains("temporary")) {
          temporary.add(path);
        }
        break;
      case "remove":
        fs.delete(path, true);
        break;
      case "rename":
        rename(fs, path, new Path(Wire.text(arguments[1])));
        break;
      case "replace": // one request, so that it finishes even if Python is killed
        Path target = new Path(Wire.text(arguments[1]));
        Path aside = new Path(Wire.text(arguments[2]));
        rename(fs, target, aside);
        try {
          rename(fs, path, target);
        } catch (IOException e) {
          rename(fs, aside, target);
          throw e;
        }
        break;
      default:
        throw new IllegalArgumentException("unknown request " + name);
    }
  }

  /** Onto a folder that has just appeared, Hadoop's rename moves the source inside it. */
  private static void rename(FileSystem fs, Path source, Path target) throws IOException {
    require(fs.rename(source, target), "rename " + source + " to " + target);
    Path inside = new Path(target, source.getName());
    if (fs.getFileStatus(target).isDirectory() && fs.exists(inside)) {
      fs.rename(inside, source);
      throw new IOException(target + " was created by something else while the job ran, and is left as it is");
    }
  }

  private static void require(boolean done, String action) throws IOException {
    if (!done) {
      throw new IOException("cannot " + action);
    }
  }

  private void sendEntry(FileStatus status, BlockLocation[] blocks) throws IOException {
    List<Object> fields = new ArrayList<>(Arrays.asList("item", status.getPath(), status.getLen(), status.isDirectory()));
    for (BlockLocation block : blocks == null ? new BlockLocation[0] : blocks) {
      fields.add(block.getOffset() + " " + block.getLength() + " " + String.join(" ", block.getHosts()));
    }
    Wire.send(out, fields.toArray());
  }

  private static void configure(Configuration conf, byte[][] pairs) {
    for (int i = 0; i < pairs.length; i += 2) {
      conf.set(Wire.text(pairs[i]), Wire.text(pairs[i + 1]));
    }
  }

  /** In the background, while the input is listed. The first contact gives up soon; later ones ride out a failover. */
  private void startYarnClient() {
    Configuration patient = new Configuration(conf);
    Configuration impatient = new Configuration(conf);
    impatient.setLong("yarn.resourcemanager.connect.max-wait.ms", 10000);
    impatient.setLong("yarn.resourcemanager.connect.retry-interval.ms", 1000);
    impatient.setInt("ipc.client.connect.max.retries", 0);
    nodes = new FutureTask<>(() -> connect(impatient).getNodeReports(NodeState.RUNNING));
    yarn = new FutureTask<>(() -> connect(patient));
    new Thread(() -> Arrays.asList(nodes, yarn).forEach(Runnable::run)).start();
  }

  private static YarnClient connect(Configuration conf) {
    conf.setBoolean("yarn.timeline-service.enabled", false);
    YarnClient client = YarnClient.createYarnClient();
    client.init(conf);
    client.start();
    return client;
  }

  /** The arguments: how many folders the tasks need tokens for, those folders, then pairs of settings. */
  private String submit(byte[][] arguments) throws Exception {
    int folders = (int) Wire.number(arguments[0]);
    JobConf job = new JobConf(new Configuration(conf));
    configure(job, Arrays.copyOfRange(arguments, 1 + folders, arguments.length));
    Path[] paths = Arrays.stream(arguments, 1, 1 + folders).map(Wire::text).map(Path::new).toArray(Path[]::new);
    try {
      TokenCache.obtainTokensForNamenodes(job.getCredentials(), paths, job);
      submission = new Submission(job, yarn.get());
    } finally {
      Splits.PLANNED.clear();
    }
    return submission.id.toString();
  }

  private void clearUp() throws Exception {
    try {
      if (submission != null && submission.kill()) { // its master will not live to remove the job's files
        temporary.add(new Path(submission.job.getConfiguration().get("mapreduce.job.dir")));
      }
    } finally {
      for (Path path : temporary) {
        path.getFileSystem(conf).delete(path, true);
      }
    }
  }
}
