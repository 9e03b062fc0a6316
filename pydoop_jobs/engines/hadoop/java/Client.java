package pydoop_jobs;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Cluster;
import org.apache.hadoop.mapreduce.JobSubmissionFiles;
import org.apache.hadoop.util.VersionInfo;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationResourceUsageReport;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * The one JVM on the client, which carries out the requests of client.py. When Python goes away, for whatever
 * reason, it kills the job and removes the temporary folders. A subclass may know more requests.
 */
public class Client {
  private static final String OF_INTEREST =
      "^(mapred|yarn\\.(app|scheduler|resource-types|resourcemanager\\.scheduler)\\.|ipc\\.client"
          + "|dfs\\.(client\\.block|namenode\\.replication|data\\.transfer))";

  private final JobConf conf = new JobConf(new YarnConfiguration(new HdfsConfiguration()));
  private final DataInputStream in;
  private final DataOutputStream out;
  private final Storage storage;
  FutureTask<YarnClient> yarn;
  private FutureTask<List<Object>> firstContact;
  private Submission submission;

  /** The arguments name the pipes for requests and replies, since wrapper scripts may print on stdout. */
  Client(String[] pipes) throws IOException {
    in = new DataInputStream(new BufferedInputStream(new FileInputStream(pipes[0]), 1 << 16));
    out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(pipes[1]), 1 << 16));
    storage = new Storage(conf, out);
  }

  public static void main(String[] pipes) throws Exception {
    new Client(pipes).serve();
  }

  final void serve() throws Exception {
    try {
      removeUnpackedJar();
      while (true) {
        byte[][] request = Wire.receive(in);
        try {
          List<Object> reply = new ArrayList<>(Arrays.asList("done"));
          carryOut(Wire.text(request[0]), Arrays.copyOfRange(request, 1, request.length), reply);
          Wire.send(out, reply.toArray());
        } catch (Exception e) {
          Wire.sendError(out, e instanceof ExecutionException ? e.getCause() : e);
        }
        out.flush();
      }
    } catch (IOException pythonIsGone) {
      clearUp();
    } catch (Throwable e) {
      e.printStackTrace();
    } finally {
      Runtime.getRuntime().halt(0); // the shutdown hooks would only cost time
    }
  }

  /** The hook by which `hadoop jar` would do so never runs. Classes then come from the jar itself. */
  private static void removeUnpackedJar() throws Exception {
    File origin = new File(Client.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    if (origin.getName().startsWith("hadoop-unjar")) {
      FileUtil.fullyDelete(origin);
    }
  }

  void carryOut(String name, byte[][] arguments, List<Object> reply) throws Exception {
    switch (name) {
      case "configure":
        configure(conf, arguments);
        startYarnClient();
        reply.addAll(Arrays.asList(VersionInfo.getVersion(), System.getProperty("java.version")));
        reply.add(FileSystem.get(conf).getWorkingDirectory());
        break;
      case "site":
        sendSite();
        break;
      case "scheduler":
        reply.addAll(submission == null ? firstContact.get() : Scheduling.report(yarn.get(), conf));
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
        ApplicationResourceUsageReport usage = report.getApplicationResourceUsageReport();
        reply.addAll(Arrays.asList(report.getQueue(), usage == null ? -1 : usage.getNumUsedContainers()));
        break;
      case "counters":
        reply.addAll(submission.counters());
        break;
      case "diagnostics":
        reply.addAll(submission.diagnostics());
        break;
      default:
        storage.carryOut(name, arguments, reply);
    }
  }

  /** Each setting that bears on a plan, and whether it is final. */
  private void sendSite() throws IOException {
    conf.size(); // until the files are loaded, none is final
    Configuration queues = new Configuration(false);
    queues.addResource("capacity-scheduler.xml");
    for (Configuration files : Arrays.asList(conf, queues)) {
      Set<String> finals = files.getFinalParameters();
      for (Map.Entry<String, String> setting : files.getValByRegex(OF_INTEREST).entrySet()) {
        Wire.send(out, "item", setting.getKey(), setting.getValue().trim(), finals.contains(setting.getKey()));
      }
    }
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
    firstContact = new FutureTask<>(() -> Scheduling.report(connect(impatient), impatient));
    yarn = new FutureTask<>(() -> connect(patient));
    new Thread(() -> Arrays.asList(firstContact, yarn).forEach(Runnable::run)).start();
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
      submission = new Submission(job, paths, yarn.get());
    } finally {
      Splits.PLANNED.clear();
    }
    return submission.id.toString();
  }

  private void clearUp() throws Exception {
    try {
      if (submission != null && submission.kill()) { // its master will not live to remove the job's files
        storage.temporary.add(new Path(submission.job.getConfiguration().get("mapreduce.job.dir")));
      }
    } finally {
      for (Path path : storage.temporary) {
        path.getFileSystem(conf).delete(path, true);
      }
    }
  }
}
